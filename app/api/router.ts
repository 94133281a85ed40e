import type { RouterClient } from '@orpc/server';
import { engine } from './engine.ts';
import { runs } from './runs.ts';

/** The whole API, served over Electron's message port and by `range-studio serve` alike. */
export const router = {
  engine,
  runs,
};

export type Api = RouterClient<typeof router>;
