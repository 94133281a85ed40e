/** The library: what `import … from 'range-studio'` gives. */

export { verifyLocation } from '../core/analysis/review/review.ts';
export { type EvidenceOptions, verifyEvidence } from '../core/analysis/review/verify-evidence.ts';
export type { Finding } from '../core/analysis/scan/facts.ts';
export { scanRecord } from '../core/analysis/scan/scan.ts';
export { type Failure, StudioError } from '../core/base/errors.ts';
export type {
  CustomVerdict,
  EvidenceReader,
  GoalType,
  SetupTools,
} from '../core/challenge/custom/goal-type.ts';
export { type Mirrored, type MirrorOptions, mirrorBuilds } from '../core/distribution/mirror.ts';
export { type Pulled, type PullOptions, pullBuild } from '../core/distribution/pull.ts';
export { type Pushed, type PushOptions, pushBuild } from '../core/distribution/push.ts';
export type { TransferEvent } from '../core/distribution/transfer.ts';
export type { GoalResult, Scoreboard, ScoreResult } from '../core/format/streams/challenge.ts';
export type { SubmissionReply } from '../core/format/streams/submissions.ts';
export {
  defineRange,
  type Range,
  type RangeSpec,
  resolveRange,
  toYaml,
} from '../core/model/definition/range-spec.ts';
export { validateRange } from '../core/model/definition/validate.ts';
export { type ImportedRange, importTopology } from '../core/model/import/import-topology.ts';
export { planRange } from '../core/model/plan/plan.ts';
export { reach } from '../core/model/plan/reach.ts';
export type { Plan } from '../core/model/plan/types.ts';
export type { SampleResult } from '../core/run/sample-result.ts';
export type { Player } from '../core/run/samples/player.ts';
export type { Briefing, RangeOracle } from '../core/runtime/attached-run.ts';
export type {
  ExecOptions,
  ExecOutcome,
  ExitStatus,
  WriteOptions,
} from '../core/runtime/channel/channel.ts';
export { attachPlayer, type SampleRequest, startSample } from './runs/library.ts';
export { rangeOracle } from './runs/oracle.ts';
