import { type Failure, toFailure } from '../../errors.ts';
import { findEngine, noEngineError } from './connect.ts';
import { mayStartPrivateEngine } from './private-engine.ts';

export interface EngineStatus {
  /** `idle`: none is running, and a private one starts on first use. */
  state: 'ready' | 'idle' | 'unavailable';
  summary: string;
  failure?: Failure;
}

export async function describeEngine(): Promise<EngineStatus> {
  try {
    const engine = await findEngine();
    if (engine) {
      const version = engine.info.ServerVersion.replace(/\+.*/, '');
      return {
        state: 'ready',
        summary: `Docker ${version}${engine.isPrivate ? ' (private)' : ''}`,
      };
    }
    if (!(await mayStartPrivateEngine())) throw noEngineError();
    return { state: 'idle', summary: 'Engine starts on first run' };
  } catch (error) {
    return { state: 'unavailable', summary: 'No engine', failure: toFailure(error) };
  }
}
