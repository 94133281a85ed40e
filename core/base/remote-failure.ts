import { type Failure, toFailure } from './errors.ts';

/** The failure behind an error, whether it arose here or came back from an API call. */
export function failureOf(error: unknown): Failure {
  const remote = error as { code?: unknown; data?: Failure } | null;
  return remote?.code === 'STUDIO' && remote.data ? remote.data : toFailure(error);
}
