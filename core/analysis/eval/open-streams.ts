import { StudioError } from '../../base/errors.ts';
import { nodePlatform } from '../../storage/platform.ts';
import { streamsOf } from '../../storage/record/entries.ts';
import { openRecord } from '../../storage/record/open-record.ts';
import type { VerifiedStreams } from '../../verify/record/verified-streams.ts';
import { recordFailure } from '../../verify/report.ts';
import { verify } from '../../verify/verify.ts';
import type { RecordRef } from './types.ts';

/** Verifies a record's chains and none of its chunks. */
export const CHAINS_ONLY = {
  ...nodePlatform,
  format: 'record',
  shallow: true,
  acceptsWithheld: true,
} as const;

/** Replays a record's chains, and then hashes only the chunks that are read. It blocks. */
export async function openStreams({ record, seals }: RecordRef): Promise<VerifiedStreams> {
  const { source } = await openRecord(record);
  const anchors = { seals: seals ?? undefined, digestOrigin: 'outside' } as const;
  const { report, writers } = await verify(source, anchors, CHAINS_ONLY);
  if (report.ok) return streamsOf(source, writers);
  const hint = `\`range-studio evidence verify ${record}\` shows where.`;
  throw new StudioError('record-broken', recordFailure(report), hint);
}
