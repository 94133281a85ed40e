/** For a record that declares nothing: what its heartbeats, polls and gaps support, on the wall clock. */

import type { ExecMetaLine, HeartbeatLine } from '../../../format/streams/observers.ts';
import type { Unchecked } from '../../../format/streams/unchecked.ts';
import type { VerifiedStreams } from '../verified-streams.ts';
import {
  type Coverage,
  divide,
  hole,
  type Proof,
  type SourceCoverage,
  unproven,
} from './intervals.ts';
import { isTime, pollHistory } from './polls.ts';

/** Three of the format's heartbeats. */
const PERIOD_SECONDS = 15;

function beatProofs(beats: Unchecked<HeartbeatLine>[]): Proof[] {
  return beats.map((beat, index) => {
    const before = beats[index - 1] ?? beat;
    const wasDown = [before, beat].some(
      ({ state }) => state !== undefined && state !== 'running' && state !== 'stopped',
    );
    const changed = (['restarts', 'kernel_drops'] as const).find(
      (key) => beat[key] !== before[key],
    );
    const isDown = wasDown || before.state === 'stopped';
    return { time: Number(beat.wall), fault: isDown ? 'not-running' : changed?.replace('_', '-') };
  });
}

function witnessProofs(lines: Unchecked<ExecMetaLine>[]): Proof[] {
  return lines
    .filter(({ host_ts }) => isTime(host_ts))
    .map(({ host_ts, outcome }) => ({
      time: Number(host_ts),
      fault: outcome === 'ok' ? undefined : typeof outcome === 'string' ? outcome : 'unproven',
    }));
}

export async function inferredCoverage(streams: VerifiedStreams): Promise<Coverage> {
  const coverage: Coverage = { declared: false, sources: [], unobserved: [] };
  function add(
    writer: string,
    stream: string,
    proofs: Proof[],
    more?: Partial<SourceCoverage>,
  ): void {
    const [first, last] = [proofs[0], proofs.at(-1)];
    if (!first || !last) return;
    const gaps = streams
      .gaps(writer, stream)
      .map(({ span, cause }) => hole(span.start.wall, span.end.wall, cause));
    const window = { start: first.time, end: Math.max(first.time, last.time) };
    coverage.sources.push({
      stream,
      proof: 'heartbeats',
      period_s: PERIOD_SECONDS,
      ...window,
      ...more,
      ...divide(window, [...gaps, ...unproven(window, proofs, PERIOD_SECONDS)]),
    });
  }

  const beats = new Map<string, Unchecked<HeartbeatLine>[]>();
  for (const beat of await streams.lines('host', 'heartbeat')) {
    const { source, wall, state } = beat;
    if (typeof source !== 'string' || !source.includes('/') || !isTime(wall)) continue;
    // Its time runs from when it started to when it was told to stop.
    const last = beats.get(source)?.at(-1)?.state;
    if (last === undefined ? state === 'waiting' : last === 'stopped' && state === last) continue;
    if (!beats.get(source)?.push(beat)) beats.set(source, [beat]);
  }
  for (const [source, own] of beats) add('host', source, beatProofs(own));
  for (const guest of streams.namesUnder('driver', 'exec-meta')) {
    const lines = await streams.lines('driver', `exec-meta/${guest}`);
    const reason = lines.find(({ outcome }) => outcome === 'unsupported')?.reason;
    if (typeof reason === 'string') coverage.unobserved.push({ stream: `exec/${guest}`, reason });
    else add('driver', `exec/${guest}`, witnessProofs(lines));
  }
  for (const name of streams.namesUnder('driver', 'telemetry-meta')) {
    const lines = await streams.lines('driver', `telemetry-meta/${name}`);
    const from = lines.map(({ wall }) => wall).find(isTime);
    if (from === undefined) continue;
    const { proofs, longestQuiet } = pollHistory(lines, 'wall', from);
    add('driver', `telemetry/${name}`, proofs, { proof: 'polls', longest_quiet_s: longestQuiet });
  }
  return coverage;
}
