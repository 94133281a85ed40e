/** Carries a failure's code and hint through oRPC, for the studio's API and a run's owner alike. */

import { ORPCError, os, ValidationError } from '@orpc/server';
import type { Failure } from '../../core/base/errors.ts';
import { failureOf } from '../../core/base/remote-failure.ts';
import { withoutScratchFolder } from '../../core/base/scratch.ts';
import { withoutUploadFolder } from '../uploads/uploads.ts';

function describe(error: unknown): Failure {
  if (!(error instanceof ORPCError && error.cause instanceof ValidationError)) {
    return failureOf(error);
  }
  const problems = error.cause.issues.map(({ path = [], message }) =>
    [path.map((key) => String(typeof key === 'object' ? key.key : key)).join('.'), message]
      .filter(Boolean)
      .join(': '),
  );
  return { code: 'invalid-input', message: problems.join('; '), hint: 'Correct it and retry.' };
}

/** Names a file as its owner knows it, without the folder that it was uploaded or unpacked to. */
function asKnown(text: string): string {
  return withoutUploadFolder(withoutScratchFolder(text));
}

// oRPC masks every error but its own, which would lose the code and the hint.
function forWire(error: unknown): ORPCError<'STUDIO', Failure> {
  const { message, hint, ...rest } = describe(error);
  const failure = { ...rest, message: asKnown(message), hint: asKnown(hint) };
  return new ORPCError('STUDIO', { message: failure.message, data: failure });
}

async function* keepingFailure<T>(events: AsyncIterable<T>): AsyncGenerator<T, void> {
  try {
    yield* events;
  } catch (error) {
    throw forWire(error);
  }
}

export const keepFailure = os.middleware(async ({ next }, _, output) => {
  try {
    const result = await next();
    // A stream fails later, when its handler has long returned.
    return result.output?.[Symbol.asyncIterator] ? output(keepingFailure(result.output)) : result;
  } catch (error) {
    throw forWire(error);
  }
});
