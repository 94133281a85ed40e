/** What was typed into a form and not yet sent anywhere, such as a finding's note, by key. */

import { rm } from 'node:fs/promises';
import { listFolder, PRIVATE, readJson, replaceFile } from '../../base/files.ts';
import { sha256 } from '../../base/sha256.ts';
import { keptValuePath } from '../../base/state-paths.ts';
import type { KeptValue } from '../../format/drafts.ts';
import { keptValueSchema } from '../../format/drafts.ts';
import type { Edit } from './outbox.ts';
import { inTurn } from './store-lock.ts';
import { stampOf, watchStamps } from './watch-files.ts';

export async function readKeptValues(): Promise<Record<string, string>> {
  const files = await Promise.all(
    (await listFolder(keptValuePath())).map((name) => readJson(keptValuePath(name))),
  );
  const stored = files.flatMap((file) => keptValueSchema.safeParse(file).data ?? []);
  return Object.fromEntries(stored.map(({ key, text }) => [key, text]));
}

async function keep(key: string, from: string, to: string): Promise<void> {
  const path = keptValuePath(`${sha256(key)}.json`);
  const value: KeptValue = { version: 2, key, text: to };
  if (to !== '') return replaceFile(path, JSON.stringify(value), PRIVATE.file);
  // A window clears only the text that it saw, and never one that another has typed since.
  if (keptValueSchema.safeParse(await readJson(path)).data?.text === from) await rm(path);
}

/** Takes a window's edits, and returns every value. An empty text is not kept. */
export async function exchangeKeptValues(edits: readonly Edit[]): Promise<Record<string, string>> {
  if (edits.length > 0) {
    await inTurn(async () => {
      for (const [key, { from, to }] of edits.flatMap(({ changes }) => Object.entries(changes)))
        await keep(key, from, to);
    });
  }
  return readKeptValues();
}

export function watchKeptValues(signal?: AbortSignal): AsyncGenerator<void, void> {
  const stamps = async (): Promise<string[]> =>
    Promise.all((await listFolder(keptValuePath())).map((name) => stampOf(keptValuePath(name))));
  return watchStamps(stamps, signal);
}
