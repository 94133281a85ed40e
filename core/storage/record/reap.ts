import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { requireRoomToParse } from '../../base/json.ts';
import { sha256 } from '../../base/sha256.ts';
import type { Binding } from '../../format/record/binding.ts';
import { canonicalJson } from '../../format/record/canonical-json.ts';
import { Chains, headsOf, sealDigest } from '../../format/record/chain.ts';
import { chunkKey, type Entry, partKey, type Seal, sealKey } from '../../format/record/format.ts';
import { findWriters, readPart, readSeal, type WriterFiles } from '../../format/record/manifest.ts';
import type { Source } from '../../format/source.ts';
import { folderSink } from '../folder/folder-sink.ts';
import { folderSource } from '../folder/folder-source.ts';
import { now } from './clock.ts';

export interface RunIds {
  leaseId: string | null;
  sampleId: string | null;
}

/** What is known, from outside a record, of the entries that its parts may not name yet. */
export interface Tail {
  entries(writer: string): Promise<Entry[]>;
  isStored(key: string, size: number): Promise<boolean>;
}

const NO_TAIL: Tail = { entries: async () => [], isStored: async () => false };

/** Undefined when the parts are damaged: a seal would then vouch for the damage. */
async function replayParts(
  source: Source,
  { writer, partKeys }: WriterFiles,
): Promise<Chains | undefined> {
  const chains = new Chains(writer, sha256);
  for (const [index, key] of partKeys.entries()) {
    const { value: part } = await readPart(source, key, requireRoomToParse);
    if (key !== partKey(writer, index) || part?.writer !== writer || part.part !== index) return;
    for (const entry of part.records) chains.add(entry);
    await yieldToOthers();
  }
  return chains;
}

/** Adds to the chains, and gives, the entries that come next in their streams. */
async function extend(chains: Chains, writer: string, tail: Tail): Promise<Entry[]> {
  const added: Entry[] = [];
  for (const entry of await tail.entries(writer)) {
    const { stream, seq } = entry;
    if (seq !== chains.nextSeq(stream) || entry.chain !== chains.linkFor(entry)) continue;
    const key = chunkKey(writer, stream, seq);
    if (entry.kind === 'chunk' && !(await tail.isStored(key, Number(entry.size)))) continue;
    chains.add(entry);
    added.push(entry);
  }
  return added;
}

/** Stores a last part for what no other names, and gives the seal. */
async function closeParts(
  source: Source,
  files: WriterFiles,
  { leaseId, sampleId }: RunIds,
  tail: Tail,
): Promise<Seal | undefined> {
  const { writer, partKeys } = files;
  const chains = await replayParts(source, files);
  if (!chains) return undefined;
  const records = await extend(chains, writer, tail);
  const part = partKeys.length;
  if (records.length > 0) {
    const bytes = Buffer.from(canonicalJson({ writer, part, records }));
    // Taken, if the owner was only slow. The next sweep reads that part too.
    if ((await folderSink(source.location).put(partKey(writer, part), bytes)) === 'exists') {
      throw new Error(`${partKey(writer, part)} was stored while its record was being sealed.`);
    }
  }
  return {
    kind: 'seal',
    writer,
    status: 'reaped',
    lease_id: leaseId,
    sample_id: sampleId,
    parts: records.length > 0 ? part + 1 : part,
    streams: chains.streams,
    unflushed: 0,
    worst_watermark_lag_s: null,
    sealed_at: now(),
  };
}

/**
 * Seals as `reaped` each writer whose owner died first. The binding covers every writer that has a
 * seal afterwards, since one left out would count as added; it is undefined when none has.
 */
export async function reapRecord(
  location: string,
  ids: RunIds,
  tail: Tail = NO_TAIL,
): Promise<Binding | undefined> {
  const source = folderSource(location);
  const binding: Binding = { location, seals: {}, chain_heads: {} };
  for (const files of findWriters(await source.list('manifests'))) {
    const key = sealKey(files.writer);
    if (!files.hasSeal) {
      const made = files.partKeys.length > 0 && (await closeParts(source, files, ids, tail));
      if (!made) continue;
      await folderSink(location).put(key, Buffer.from(canonicalJson(made)));
    }
    // Read back, because another reaper may have stored its seal first.
    const { value: seal } = await readSeal(source, key, requireRoomToParse);
    if (!seal) continue;
    binding.seals[files.writer] = sealDigest(seal, sha256);
    binding.chain_heads[files.writer] = headsOf(seal);
  }
  return Object.keys(binding.seals).length > 0 ? binding : undefined;
}
