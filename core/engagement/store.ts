/**
 * An engagement is a scope, read from a manifest by `load.ts` and kept here, and a journal of all
 * that is done under it. Its state is worked out from that journal: `approvals.ts`, `budget.ts`,
 * `summary.ts`. `clones/` does the work on its machines, and `seal.ts` makes it a vault.
 */

import { StudioError } from '../base/errors.ts';
import { listFolder, readJson, replaceJson } from '../base/files.ts';
import { engagementPath, journalFolder } from '../base/state-paths.ts';
import type { LoadedEngagement } from '../format/engagement.ts';
import { type Clone, clonesOf, ENGAGEMENT_ID, type Scope } from '../format/engagement.ts';
import {
  asObject,
  asText,
  type Entry,
  eventOf,
  ownArtifact,
  ownPath,
  SCOPE_PATH,
} from '../format/journal/entry.ts';
import { indentedJson } from '../format/journal/exact-json.ts';
import { Journal } from '../storage/journal/journal.ts';

export interface Engagement extends LoadedEngagement {
  id: string;
  journal: Journal;
}

export interface ProvisionedClone extends Clone {
  image: string;
}

const withJournal = (loaded: LoadedEngagement): Engagement => {
  const { id } = loaded.scope.manifest;
  return { ...loaded, id, journal: new Journal(journalFolder(id)) };
};

export async function findEngagement(id: string): Promise<Engagement | undefined> {
  if (!ENGAGEMENT_ID.test(id)) return undefined;
  const stored = (await readJson(engagementPath(id, 'definition.json'))) as
    | (LoadedEngagement & { version: number })
    | undefined;
  return stored?.version === 1 ? withJournal(stored) : undefined;
}

export async function listEngagements(): Promise<Engagement[]> {
  const found = await Promise.all((await listFolder(engagementPath())).map(findEngagement));
  return found.filter((engagement) => engagement !== undefined);
}

export async function requireEngagement(id: string): Promise<Engagement> {
  const engagement = await findEngagement(id);
  if (engagement) return engagement;
  const ids = (await listEngagements()).map((one) => one.id).join(', ');
  const hint = `Define it with \`range-studio engagement define\`${ids && `, or use one of: ${ids}`}.`;
  throw new StudioError('unknown-engagement', `There is no engagement "${id}".`, hint);
}

export function sinceTeardown(entries: Entry[]): Entry[] {
  return entries.slice(entries.findLastIndex((entry) => eventOf(entry) === 'teardown') + 1);
}

/** The `provision` entries that no teardown has undone. */
export function standingProvisions(entries: Entry[]): Entry[] {
  return sinceTeardown(entries).filter((entry) => eventOf(entry) === 'provision');
}

export function provisionedClones({ manifest }: Scope, entries: Entry[]): ProvisionedClone[] {
  const images = new Map(
    standingProvisions(entries).flatMap(({ data }) => Object.entries(asObject(data.created))),
  );
  return clonesOf(manifest)
    .filter(({ name }) => images.has(name))
    .map((clone) => ({ ...clone, image: asText(images.get(clone.name)) }));
}

/** Commits to a scope. Each change to it goes into the journal before it takes effect. */
export async function defineEngagement(loaded: LoadedEngagement): Promise<Engagement> {
  const engagement = withJournal(loaded);
  const { id, journal, scope } = engagement;
  await journal.exclusively(async (append) => {
    const [entries, before] = [await journal.entries(), await findEngagement(id)];
    const machines = ({ manifest, profiles }: Scope): string =>
      indentedJson([manifest.ranges, profiles]);
    if (
      before &&
      standingProvisions(entries).length > 0 &&
      machines(before.scope) !== machines(scope)
    ) {
      const message = `"${id}" has clones, so its ranges and profiles cannot change.`;
      throw new StudioError(
        'engagement-provisioned',
        message,
        `Run \`range-studio engagement teardown ${id}\` first.`,
      );
    }
    const item = await journal.put(indentedJson(scope));
    const recorded = entries.findLast((entry) => ownPath(entry) === SCOPE_PATH);
    if (recorded?.items.content !== item.digest) await append([ownArtifact(SCOPE_PATH, item)]);
    await replaceJson(engagementPath(id, 'definition.json'), { version: 1, ...loaded });
  });
  return engagement;
}
