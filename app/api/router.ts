import { lazy, type RouterClient } from '@orpc/server';
import { shell } from './shell.ts';

/**
 * The whole API, served over Electron's message port and by `range-studio serve` alike.
 * The first screen needs only `shell`, so each other part is loaded by its first call.
 */
export const router = {
  drafts: lazy(async () => ({ default: (await import('./drafts.ts')).drafts })),
  engagements: lazy(async () => ({ default: (await import('./engagements.ts')).engagements })),
  engine: lazy(async () => ({ default: (await import('./engine.ts')).engine })),
  evals: lazy(async () => ({ default: (await import('./evals.ts')).evals })),
  imports: lazy(async () => ({ default: (await import('./imports.ts')).imports })),
  records: lazy(async () => ({ default: (await import('./records.ts')).records })),
  replay: lazy(async () => ({ default: (await import('./replay.ts')).replay })),
  review: lazy(async () => ({ default: (await import('./review.ts')).review })),
  runs: lazy(async () => ({ default: (await import('./runs.ts')).runs })),
  shell,
  workspace: lazy(async () => ({ default: (await import('./workspace.ts')).workspace })),
};

export type Api = RouterClient<typeof router>;
