/** What the studio remembers of a user's choices. */
import { z } from 'zod';

const theme = z.enum(['system', 'light', 'dark']);
const layouts = z.record(z.string().max(200), z.record(z.string().max(200), z.number()));
const item = z.object({ kind: z.enum(['range', 'record']), path: z.string().max(4096) });

/** A damaged field falls back alone, and keys from a later version are kept. */
export const preferencesSchema = z.looseObject({
  version: z.int().catch(1),
  theme: theme.catch('system'),
  /** For each group of panes, each pane's share in percent. */
  layouts: layouts.catch({}),
  /** Newest first; `opened` is in Unix seconds. */
  recents: z.array(item.extend({ opened: z.number() })).catch([]),
});

export const preferencesChangeSchema = z.object({
  theme: theme.optional(),
  layouts: layouts.optional(),
  opened: item.optional(),
  /** A path to drop from the recent items. */
  forget: z.string().optional(),
});

/** The folders whose recipes and goal types the user has agreed to run. */
export const trustedFoldersSchema = z.discriminatedUnion('version', [
  z.object({ version: z.literal(1), folders: z.array(z.string()) }),
  z.object({
    version: z.literal(2),
    folders: z.record(z.string(), z.array(z.string()).nullable()),
  }),
]);

export type Preferences = z.infer<typeof preferencesSchema>;
export type PreferencesChange = z.infer<typeof preferencesChangeSchema>;
