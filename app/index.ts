/** The library: what `import … from 'range-studio'` gives. */

export type {
  CustomVerdict,
  EvidenceReader,
  GoalType,
  SetupTools,
} from '../core/challenge/custom/goal-type.ts';
export { type Finding, scanRecord } from '../core/challenge/scan/scan.ts';
export type {
  GoalResult,
  Scoreboard,
  ScoreResult,
  SubmissionReply,
} from '../core/challenge/types.ts';
export type {
  ExecOptions,
  ExecOutcome,
  ExitStatus,
  WriteOptions,
} from '../core/channel/channel.ts';
export { type ImportedRange, importTopology } from '../core/definition/import/import-topology.ts';
export {
  defineRange,
  type Range,
  type RangeSpec,
  resolveRange,
  toYaml,
} from '../core/definition/range-spec.ts';
export { validateRange } from '../core/definition/validate.ts';
export { type Mirrored, type MirrorOptions, mirrorBuilds } from '../core/distribution/mirror.ts';
export { type Pulled, type PullOptions, pullBuild } from '../core/distribution/pull.ts';
export { type Pushed, type PushOptions, pushBuild } from '../core/distribution/push.ts';
export type { TransferEvent } from '../core/distribution/transfer.ts';
export { type Failure, StudioError } from '../core/errors.ts';
export { verifyLocation } from '../core/evidence/verify-location.ts';
export { planRange } from '../core/plan/plan.ts';
export { reach } from '../core/plan/reach.ts';
export type { Plan } from '../core/plan/types.ts';
export { type EvidenceOptions, verifyEvidence } from '../core/review/verify-evidence.ts';
export { attachPlayer, type Briefing, type Player, type SampleResult } from './player/player.ts';
export { type SampleRequest, startSample } from './player/start-sample.ts';
export { type RangeOracle, rangeOracle } from './runs/oracle.ts';
