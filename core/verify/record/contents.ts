/** What verification learns from inside a record's payloads, once their hashes have replayed. */

import { COVERAGE_STREAM } from '../../format/record/format.ts';
import type { Source } from '../../format/source.ts';
import type { Declaration } from '../../format/streams/coverage.ts';
import type { FrameVisitor } from './coverage/declared.ts';
import { inferredCoverage } from './coverage/inferred.ts';
import type { Coverage } from './coverage/intervals.ts';
import type { Digester } from './digester.ts';
import type { VerifiedStreams } from './verified-streams.ts';

/** The streams that are read here. */
export const READ_STREAMS =
  /^(?:coverage|heartbeat|casts|challenge|pcap|(?:exec|telemetry)(?:-meta)?)(?:\/|$)/;

export interface Contents {
  coverage: Coverage;
  declaration?: Declaration;
}

export async function readContents(
  streams: VerifiedStreams,
  visit?: FrameVisitor,
): Promise<Contents> {
  const lines = await streams.lines('host', COVERAGE_STREAM);
  if (lines.length === 0) return { coverage: await inferredCoverage(streams) };
  // The library of schemas takes as long to load as 30 MB take to hash.
  const { declarationSchema } = await import('../../format/streams/coverage.ts');
  const { declaredCoverage } = await import('./coverage/declared.ts');
  // Only the first line counts: a promise made after guests ran could be fitted to what happened.
  const { data: declaration } = declarationSchema.safeParse(lines[0]);
  if (!declaration) return { coverage: await inferredCoverage(streams) };
  return { declaration, coverage: await declaredCoverage(streams, declaration, lines, visit) };
}

/** The files beside the record, less the casts that are still as the record describes them. */
export async function withoutOwnCasts(
  keys: string[],
  streams: VerifiedStreams,
  source: Source,
  digester: Digester,
): Promise<string[]> {
  const unlisted = new Set(keys);
  for (const { file, sha256 } of await streams.lines('driver', 'casts')) {
    if (typeof file !== 'string' || typeof sha256 !== 'string' || !unlisted.has(file)) continue;
    const digest = await digester.digest(file, (await source.size(file)) ?? 0);
    if (digest === sha256) unlisted.delete(file);
  }
  return [...unlisted];
}
