import { exec } from './jobs/exec.ts';
import { inspectEval } from './jobs/inspect-eval.ts';
import { launch } from './jobs/launch.ts';
import { packets } from './jobs/packets.ts';
import { playerExec } from './jobs/player-exec.ts';
import { seek } from './jobs/seek.ts';
import { unchangedBuild } from './jobs/unchanged-build.ts';
import { up } from './jobs/up.ts';
import { upExample } from './jobs/up-example.ts';
import { verify } from './jobs/verify.ts';
import { verifyMany } from './jobs/verify-many.ts';
import { verifySmall } from './jobs/verify-small.ts';
import type { Comparison, Scale } from './measure.ts';

export interface ComparedJob {
  run(scale: Scale): Promise<Comparison>;
  peer: string;
  /** `time` is ours over the peer's, so less is better. `speed` is the other way up. */
  ratio: 'time' | 'speed';
  targets?: { must: number; goal: number };
  hasOneSize?: boolean;
}

export const COMPARISONS: Record<string, ComparedJob> = {
  up: { run: up, peer: 'docker compose up', ratio: 'time', targets: { must: 0.4, goal: 0.25 } },
  'up-example': {
    run: upExample,
    peer: 'version 0.1.0',
    ratio: 'time',
    targets: { must: 0.6, goal: 0.4 },
    hasOneSize: true,
  },
  'inspect-eval': {
    run: inspectEval,
    peer: "Inspect's Docker sandbox",
    ratio: 'time',
    targets: { must: 0.7, goal: 0.4 },
  },
  'player-exec': {
    run: playerExec,
    peer: "Inspect's Docker sandbox",
    ratio: 'time',
    targets: { must: 0.25, goal: 0.1 },
  },
  exec: { run: exec, peer: 'docker exec', ratio: 'time', targets: { must: 0.7, goal: 0.1 } },
  verify: { run: verify, peer: 'openssl dgst', ratio: 'time', targets: { must: 0.7, goal: 0.55 } },
  'verify-small': {
    run: verifySmall,
    peer: 'inspect-ranges',
    ratio: 'speed',
    targets: { must: 8, goal: 20 },
  },
  'verify-many': {
    run: verifyMany,
    peer: 'sha256sum',
    ratio: 'time',
    targets: { must: 10, goal: 5 },
  },
  packets: { run: packets, peer: 'tshark', ratio: 'speed', targets: { must: 25, goal: 50 } },
  seek: {
    run: seek,
    peer: 'replay from the start',
    ratio: 'speed',
    targets: { must: 20, goal: 100 },
  },
  launch: {
    run: launch,
    peer: 'an empty window',
    ratio: 'time',
    targets: { must: 2, goal: 1.3 },
    hasOneSize: true,
  },
  'unchanged-build': { run: unchangedBuild, peer: 'bare Node', ratio: 'time', hasOneSize: true },
};
