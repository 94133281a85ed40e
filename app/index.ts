/** The library: what `import … from 'range-studio'` gives. */
export type {
  ExecOptions,
  ExecOutcome,
  ExitStatus,
  WriteOptions,
} from '../core/channel/channel.ts';
export {
  defineRange,
  type Range,
  type RangeSpec,
  resolveRange,
  toYaml,
} from '../core/definition/range-spec.ts';
export { validateRange } from '../core/definition/validate.ts';
export { type Failure, StudioError } from '../core/errors.ts';
export { verifyLocation } from '../core/evidence/verify-location.ts';
export { planRange } from '../core/plan/plan.ts';
export { reach } from '../core/plan/reach.ts';
export type { Plan } from '../core/plan/types.ts';
export { type RangeOracle, rangeOracle } from './runs/oracle.ts';
