import { describeEngine } from '../../core/runtime/engine/status.ts';
import { procedure } from './procedure.ts';

export const engine = {
  /** Looks only: it never starts an engine. */
  status: procedure.handler(() => describeEngine()),
};
