/**
 * `base/` is what any part may use, and it imports nothing else of ours. Every failure is a
 * `StudioError`, with a code from `error-codes.ts`. `worker.ts` and `task.ts` call threads and
 * processes, `decode.ts` and `unicode.ts` turn bytes into text, `quantities.ts` writes numbers for
 * people, and `state-paths.ts` knows where everything is kept.
 */
import type { ErrorCode } from './error-codes.ts';

/** A failure as plain data: what `--json` prints and what crosses a process boundary. */
export interface Failure {
  code: ErrorCode;
  /** What happened. */
  message: string;
  /** What to do about it. */
  hint: string;
  details?: FailureDetails;
}

/** Where a failure happened, when that is known. */
export interface FailureDetails {
  stage?: string;
  guest?: string;
  log_path?: string;
  log_tail?: string;
  /** The file and 1-based line responsible. */
  file?: string;
  line?: number;
  [key: string]: unknown;
}

export class StudioError extends Error {
  override readonly name = 'StudioError';
  readonly code: ErrorCode;
  readonly hint: string;
  readonly details: FailureDetails | undefined;

  constructor(
    code: ErrorCode,
    message: string,
    hint: string,
    options: ErrorOptions & { details?: FailureDetails } = {},
  ) {
    super(message, options);
    this.code = code;
    this.hint = hint;
    this.details = options.details;
  }

  static from({ code, message, hint, details }: Failure): StudioError {
    return new StudioError(code, message, hint, { details });
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function errnoOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null)?.code;
  return typeof code === 'string' ? code : undefined;
}

/** Gives anything thrown a code and a hint, so that no front end ever shows a stack trace. */
export function toFailure(error: unknown): Failure {
  if (error instanceof StudioError) {
    const { code, message, hint, details } = error;
    return details ? { code, message, hint, details } : { code, message, hint };
  }
  const message = messageOf(error);
  const errno = errnoOf(error);
  if (error instanceof Error && error.name === 'AbortError') {
    return { code: 'cancelled', message: 'Cancelled.', hint: 'Start it again when you are ready.' };
  }
  if (errno === 'ENOSPC' || errno === 'EDQUOT' || /no space left on device/i.test(message)) {
    const hint = 'Free some space; `range-studio images prune --yes` removes old builds.';
    return { code: 'disk-full', message: `The disk is full: ${message}`, hint };
  }
  if (errno === 'EACCES' || errno === 'EPERM' || errno === 'EROFS') {
    const hint = 'Check the owner and permissions of that path, or choose another.';
    return { code: 'permission-denied', message, hint };
  }
  if (errno === 'ELOOP' || errno === 'ENAMETOOLONG' || errno === 'EISDIR') {
    const hint = 'Check that the path names a file, and that no link on the way leads to itself.';
    return { code: 'invalid-path', message, hint };
  }
  if (errno === 'ERR_WORKER_OUT_OF_MEMORY' || errno === 'ERR_STRING_TOO_LONG') {
    const hint = 'Open a smaller part of it. docs/limits.md gives the sizes that can be read.';
    return { code: 'out-of-memory', message: 'This needs more memory than there is.', hint };
  }
  const hint = 'This is a fault in Range Studio. Set RANGE_STUDIO_DEBUG=1 to see where it arose.';
  return { code: 'internal-error', message, hint };
}
