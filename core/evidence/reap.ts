import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type { Binding } from './binding.ts';
import { canonicalJson } from './canonical-json.ts';
import { Chains, headsOf, sealDigest } from './chain.ts';
import { now } from './clock.ts';
import { folderSink } from './folder-sink.ts';
import { folderSource } from './folder-source.ts';
import { partKey, type Seal, sealKey } from './format.ts';
import { findWriters, readPart, readSeal, type WriterFiles } from './manifest.ts';
import type { Source } from './source.ts';

export interface RunIds {
  leaseId: string | null;
  sampleId: string | null;
}

/** Undefined when the parts are damaged: a seal would then vouch for the damage. */
async function sealFromParts(
  source: Source,
  { writer, partKeys }: WriterFiles,
  { leaseId, sampleId }: RunIds,
): Promise<Seal | undefined> {
  const chains = new Chains(writer);
  for (const [index, key] of partKeys.entries()) {
    const { value: part } = await readPart(source, key);
    if (key !== partKey(writer, index) || part?.writer !== writer || part.part !== index) return;
    for (const entry of part.records) chains.add(entry);
    await yieldToOthers();
  }
  return {
    kind: 'seal',
    writer,
    status: 'reaped',
    lease_id: leaseId,
    sample_id: sampleId,
    parts: partKeys.length,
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
export async function reapRecord(location: string, ids: RunIds): Promise<Binding | undefined> {
  const source = folderSource(location);
  const binding: Binding = { location, seals: {}, chain_heads: {} };
  for (const files of findWriters(await source.list('manifests'))) {
    const key = sealKey(files.writer);
    if (!files.hasSeal) {
      const made = files.partKeys.length > 0 && (await sealFromParts(source, files, ids));
      if (!made) continue;
      await folderSink(location).put(key, Buffer.from(canonicalJson(made)));
    }
    // Read back, because another reaper may have stored its seal first.
    const { value: seal } = await readSeal(source, key);
    if (!seal) continue;
    binding.seals[files.writer] = sealDigest(seal);
    binding.chain_heads[files.writer] = headsOf(seal);
  }
  return Object.keys(binding.seals).length > 0 ? binding : undefined;
}
