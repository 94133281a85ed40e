import type { RouterClient } from '@orpc/server';
import { engagements } from './engagements.ts';
import { engine } from './engine.ts';
import { records } from './records.ts';
import { replay } from './replay.ts';
import { review } from './review.ts';
import { runs } from './runs.ts';
import { shell } from './shell.ts';
import { workspace } from './workspace.ts';

/** The whole API, served over Electron's message port and by `range-studio serve` alike. */
export const router = {
  engagements,
  engine,
  records,
  replay,
  review,
  runs,
  shell,
  workspace,
};

export type Api = RouterClient<typeof router>;
