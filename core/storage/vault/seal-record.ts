import { writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { Readable } from 'node:stream';
import { StudioError } from '../../base/errors.ts';
import { objectLines } from '../../base/json.ts';
import { sha256 } from '../../base/sha256.ts';
import { chainAfter } from '../../format/journal/chain.ts';
import {
  asObject,
  asText,
  JOURNAL_FILE,
  lifecycle,
  type NewEntry,
  ownArtifact,
  RECORD_PREFIX,
  SCOPE_PATH,
} from '../../format/journal/entry.ts';
import { indentedJson } from '../../format/journal/exact-json.ts';
import type { ExpectedSeals } from '../../format/record/format.ts';
import { chunkKey } from '../../format/record/format.ts';
import { LIMITS } from '../../format/record/limits.ts';
import { readWhole, type Source } from '../../format/source.ts';
import { planIn } from '../../format/streams/stages.ts';
import type { Root } from '../../format/vault/root.ts';
import type { Plan } from '../../model/plan/types.ts';
import { heldFiles, heldSource } from '../../verify/vault/held-record.ts';
import { verify } from '../../verify/verify.ts';
import { assess } from '../../verify/words/assess.ts';
import { folderSource } from '../folder/folder-source.ts';
import { putItem } from '../journal/items.ts';
import { nodePlatform } from '../platform.ts';
import { keptSeals } from '../record/binding.ts';
import { withholdFromRecord } from '../withhold/record.ts';
import { Withholder } from '../withhold/request.ts';
import { packedFrom } from './pack.ts';
import { type SealedVault, type SealOptions, sealVault } from './seal.ts';

/** The keys that the record's own hashes cover. Throws unless it is sealed and passes. */
async function soundKeys(
  source: Source,
  seals: ExpectedSeals | undefined,
  acceptsWithheld = false,
): Promise<string[]> {
  const anchors = { seals, digestOrigin: 'outside', keptSeals } as const;
  const { report } = await verify(source, anchors, {
    ...nodePlatform,
    format: 'record',
    acceptsWithheld,
  });
  if (!report.ok || report.badges.seal === 'unsealed') {
    const hint = report.ok
      ? 'End its run with `range-studio down`, then seal it.'
      : 'A signature would vouch for the damage.';
    throw new StudioError(
      'record-not-sealable',
      `Nothing was sealed. ${assess(report).sentence}`,
      hint,
    );
  }
  const unlisted = new Set(report.problems.map(({ key }) => key));
  return (await source.list()).filter((key) => !unlisted.has(key)).sort();
}

/** Our runs open with their plan. */
async function planOf(record: Source): Promise<Partial<Plan>> {
  const stages = await readWhole(record, chunkKey('host', 'stages', 0), LIMITS.payloadBytes);
  const [first] = stages ? objectLines(stages) : [];
  return planIn(first) ?? {};
}

/** Seals a range's record: each of its files becomes an item, and its plan is the scope. */
export async function sealRecord(
  record: string,
  manifest: Root['manifest'],
  options: SealOptions & { expectSeals?: ExpectedSeals },
): Promise<SealedVault> {
  const [whole, withholder] = [folderSource(record), Withholder.of(options.withhold)];
  const sound = await soundKeys(whole, options.expectSeals);
  const source = withholder ? await withholdFromRecord(whole, sound, withholder) : whole;
  const keys = withholder ? (await source.list()).sort() : sound;
  const plan = await planOf(source);
  const provenance = new Map<string, string>();
  const created: Record<string, string> = {};
  for (const { name, image } of plan.guests ?? []) {
    const { name: base, digest } = asObject(image);
    const label = `${asText(base)}-${asText(digest).slice(7, 19)}`.replace(/[^\w.-]/g, '_');
    created[name] = label;
    provenance.set(label, indentedJson({ version: 1, image, range: plan.range }));
  }
  async function fill(folder: string): Promise<void> {
    const scope = await putItem(folder, indentedJson({ version: 1, manifest, plan }));
    const additions: NewEntry[] = [
      ownArtifact(SCOPE_PATH, scope),
      lifecycle('provision', { created, skipped: [] }),
    ];
    for (const key of keys) {
      additions.push(
        ownArtifact(
          RECORD_PREFIX + key,
          await putItem(folder, Readable.from((await packedFrom(source, key)).content)),
        ),
      );
    }
    const { entries, text } = chainAfter(undefined, additions, sha256);
    await writeFile(join(folder, JOURNAL_FILE), text);
    // What gets signed is the copy, so the copy is what must pass.
    await soundKeys(
      heldSource(folderSource(folder), heldFiles(entries)),
      options.expectSeals,
      true,
    );
  }
  const engagement =
    basename(record)
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, '-')
      .replace(/^-/, '')
      .slice(0, 80) || 'record';
  return sealVault(
    {
      engagement,
      manifest,
      fill,
      withholder,
      provenanceOf: async (image) => provenance.get(image),
    },
    options,
  );
}
