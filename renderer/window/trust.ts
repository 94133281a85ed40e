import { failureOf } from '../../core/base/remote-failure.ts';
import { confirmTrust } from '../ui/index.ts';

/** Calls again with `trust` once the user has agreed to a folder that needs it. Undefined if they do not. */
export async function withTrust<Result>(
  call: (trust?: true) => Promise<Result>,
): Promise<Result | undefined> {
  try {
    return await call();
  } catch (error) {
    const failure = failureOf(error);
    if (failure.code !== 'folder-not-trusted') throw error;
    return (await confirmTrust(failure)) ? call(true) : undefined;
  }
}
