/** Three verifiers over the same record, and the truth about what it lost. */

import { eachFrame } from '../../core/format/record/frames.ts';
import { folderSource } from '../../core/storage/folder/folder-source.ts';
import { nodePlatform } from '../../core/storage/platform.ts';
import { streamsOf } from '../../core/storage/record/entries.ts';
import { inferredCoverage } from '../../core/verify/record/coverage/inferred.ts';
import type { VerifiedStreams } from '../../core/verify/record/verified-streams.ts';
import { verify } from '../../core/verify/verify.ts';
import { PACKETS, QUIET_SECONDS, STEPS } from './workload.ts';

const IP_PROTOCOL_AT = 23;
const UDP = 17;

export interface Outcome {
  /** Whether each verifier raised an alarm. */
  presence: boolean;
  heartbeats: boolean;
  ours: boolean;
  /** Numbered packets, programs and log lines that are not in the record. */
  lost: number;
  causes: string[];
}

async function countLost(streams: VerifiedStreams): Promise<number> {
  const found = new Set<string>();
  const note = (bytes: Uint8Array, pattern: RegExp): void => {
    for (const match of Buffer.from(bytes).toString('latin1').match(pattern) ?? [])
      found.add(match);
  };
  for await (const { bytes } of streams.payloads('host', 'pcap/lab')) {
    eachFrame(bytes, (frame) => frame[IP_PROTOCOL_AT] === UDP && note(frame, /packet-\d+;/g));
  }
  for (const stream of ['exec/attacker', 'telemetry/app']) {
    for await (const { bytes } of streams.payloads('driver', stream))
      note(bytes, /(program|line)-\d+;/g);
  }
  return PACKETS + 2 * STEPS - found.size;
}

export async function verifyThreeWays(location: string): Promise<Outcome> {
  const source = folderSource(location);
  const checked = await verify(source, {}, { ...nodePlatform, format: 'record' });
  const { report } = checked;
  const streams = await streamsOf(source, checked.writers);
  const writers = Object.values(report.writers);
  const presence = ['pcap/lab', 'exec/attacker', 'telemetry/app'].some(
    (name) => !writers.some((writer) => writer.streams[name]?.chunks),
  );
  const { sources } = await inferredCoverage(streams);
  const heartbeats =
    presence ||
    !report.ok ||
    writers.some(({ seal_status, gaps }) => seal_status !== 'complete' || gaps.length > 0) ||
    sources.some(
      ({ uncovered, longest_quiet_s = 0 }) =>
        uncovered.length > 0 || longest_quiet_s > QUIET_SECONDS,
    ) ||
    (await streams.lines('host', 'clock')).some(({ kind }) => kind === 'wall-jump');
  const holes = report.coverage.sources.flatMap(({ uncovered }) => uncovered);
  return {
    presence,
    heartbeats,
    ours: report.badges.coverage !== 'full',
    lost: await countLost(streams),
    causes: [...new Set(holes.flatMap(({ causes }) => causes))],
  };
}
