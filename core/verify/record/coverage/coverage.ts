/** Whether a record shows that each of its sources was observed from start to end. */

import type { Analysis } from '../../inputs.ts';
import type { Observed } from '../../report.ts';
import type { VerifiedStreams } from '../verified-streams.ts';
import type { WriterCheck } from '../writer.ts';
import { inferredCoverage } from './inferred.ts';

async function readDeclared(
  streams: VerifiedStreams,
  analysis?: Analysis,
): Promise<Omit<Observed, 'badge'> | undefined> {
  const lines = await streams.lines('host', 'coverage');
  if (lines.length === 0) return undefined;
  // The library of schemas takes as long to load as 30 MB take to hash.
  const { declaredCoverage } = await import('./declared.ts');
  return declaredCoverage(streams, lines, await analysis?.watchCaptures());
}

export async function checkCoverage(
  writers: WriterCheck[],
  streams: VerifiedStreams,
  analysis?: Analysis,
): Promise<Observed> {
  const found = (await readDeclared(streams, analysis)) ?? {
    coverage: await inferredCoverage(streams),
  };
  const own = writers.map(({ report }) => report);
  const isWithheld = writers.some(
    ({ withheld }) => withheld.starts.length + withheld.chunks.size > 0,
  );
  if (isWithheld || own.some(({ gaps }) => gaps.length > 0)) return { ...found, badge: 'partial' };
  if (!found.coverage.declared) return { ...found, badge: 'unknown' };
  const isWhole = own.every((one) => !one.first_break && one.seal_status === 'complete');
  const isCovered = found.coverage.sources.every(({ uncovered }) => uncovered.length === 0);
  return { ...found, badge: isWhole && isCovered ? 'full' : 'partial' };
}
