import { ORPCError, os, ValidationError } from '@orpc/server';
import { type Failure, toFailure } from '../../core/base/errors.ts';
import { withoutScratchFolder } from '../../core/base/scratch.ts';
import { withoutUploadFolder } from '../server/uploads.ts';

/** What only the front end that hosts the API can do. */
export interface Host {
  shell: 'electron' | 'browser';
  /** The path named on the command line, to open at start. */
  initialPath?: string;
  /** A native dialog. Absent in a browser. */
  choosePath?(kind: 'folder' | 'file'): Promise<string | undefined>;
  /** Shows a path in the file manager. Absent in a browser. */
  reveal?(path: string): void;
  /** Told when the page has drawn its first screen. */
  drawn?(): void;
}

function describe(error: unknown): Failure {
  if (!(error instanceof ORPCError && error.cause instanceof ValidationError)) {
    return toFailure(error);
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

/** Wraps a streaming handler's events: middleware never sees an error thrown mid-stream. */
export async function* stream<T>(events: AsyncIterable<T>): AsyncGenerator<T, void> {
  try {
    yield* events;
  } catch (error) {
    throw forWire(error);
  }
}

export const keepFailure = os.middleware(async ({ next }) => {
  try {
    return await next();
  } catch (error) {
    throw forWire(error);
  }
});

export const procedure = os.$context<{ host: Host }>().use(keepFailure);
