import { EventEmitter } from 'node:events';
import { rename } from 'node:fs/promises';
import pLimit from 'p-limit';
import { readJson, replaceJson, unlessMissing } from '../../core/base/files.ts';
import { preferencesFile } from '../../core/base/state-paths.ts';
import {
  type Preferences,
  type PreferencesChange,
  preferencesSchema,
} from '../../core/format/preferences.ts';
import { isUploaded } from '../uploads/uploads.ts';

const MOST_RECENTS = 20;

export const preferenceEvents = new EventEmitter<{ changed: [Preferences, PreferencesChange] }>();

// Not the browser's storage: that is kept per port, and the served port changes.
export async function readPreferences(): Promise<Preferences> {
  const stored = preferencesSchema.safeParse(await readJson(preferencesFile()));
  return stored.data ?? preferencesSchema.parse({});
}

async function apply(change: PreferencesChange): Promise<Preferences> {
  const { theme, layouts, opened, forget } = change;
  const before = await readPreferences();
  const recents = before.recents.filter(({ path }) => path !== opened?.path && path !== forget);
  if (opened && !isUploaded(opened.path)) recents.unshift({ ...opened, opened: Date.now() / 1000 });
  const after = {
    ...before,
    theme: theme ?? before.theme,
    layouts: { ...before.layouts, ...layouts },
    recents: recents.slice(0, MOST_RECENTS),
  };
  // An edit by hand that broke the file must not cost everything in it.
  if ((await readJson(preferencesFile())) === undefined)
    await unlessMissing(rename(preferencesFile(), `${preferencesFile()}.damaged`));
  await replaceJson(preferencesFile(), after);
  preferenceEvents.emit('changed', after, change);
  return after;
}

const inTurn = pLimit(1);

/** Changes take turns, so that none overwrites another. */
export function changePreferences(change: PreferencesChange): Promise<Preferences> {
  return inTurn(() => apply(change));
}
