import { homedir } from 'node:os';
import { z } from 'zod';
import { preferencesChangeSchema } from '../../core/format/preferences.ts';
import { listExamples } from '../../core/storage/workspace/examples.ts';
import { readKeptValues } from '../../core/storage/workspace/kept-values.ts';
import manifest from '../../package.json' with { type: 'json' };
import { changePreferences, readPreferences } from '../shell/preferences.ts';
import { windowRequests } from '../shell/window-requests.ts';
import { procedure } from './procedure.ts';

const located = z.object({ path: z.string().min(1).max(4096) });

export const shell = {
  /** What the window needs before it first draws. */
  start: procedure.handler(async ({ context }) => {
    const [preferences, examples, kept] = await Promise.all([
      readPreferences(),
      listExamples(),
      readKeptValues(),
    ]);
    const { initialPath } = context.host;
    return { version: manifest.version, home: homedir(), initialPath, preferences, examples, kept };
  }),

  /** The first screen is up, so work that would have delayed it may begin. */
  drawn: procedure.handler(({ context }) => context.host.drawn?.()),

  changePreferences: procedure
    .input(preferencesChangeSchema)
    .handler(({ input }) => changePreferences(input)),

  examples: procedure.handler(() => listExamples()),

  /** Whether a path is a range or a record. */
  identify: procedure
    .input(located)
    .handler(async ({ input }) =>
      (await import('../../core/analysis/identify.ts')).identify(input.path),
    ),

  browse: procedure
    .input(located.partial())
    .handler(async ({ input }) => (await import('../shell/browse.ts')).browse(input.path)),

  choosePath: procedure
    .input(z.object({ kind: z.enum(['folder', 'file']) }))
    .handler(({ input, context }) => context.host.choosePath?.(input.kind)),

  reveal: procedure
    .input(located)
    .handler(({ input, context }) => context.host.reveal?.(input.path)),

  requests: procedure.handler(({ signal }) => windowRequests(signal)),
};
