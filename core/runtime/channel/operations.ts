import type { Readable } from 'node:stream';
import { StudioError } from '../../base/errors.ts';
import {
  type Channel,
  DEFAULT_BUDGET_MS,
  type ExecOptions,
  type ExecOutcome,
  FILE_BUDGET_MS,
  FILE_LIMIT_BYTES,
  OUTPUT_LIMIT_BYTES,
  type ReadOptions,
  type WriteOptions,
} from './channel.ts';
import { copyBytes } from './framed-input.ts';

/** Runs a command and keeps the first `maxBytes` of each stream. */
export async function exec(
  channel: Pick<Channel, 'run'>,
  argv: string[],
  options: ExecOptions = {},
  maxBytes = OUTPUT_LIMIT_BYTES,
): Promise<ExecOutcome> {
  const kept = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  const seen = { stdout: 0, stderr: 0 };
  const status = await channel.run(argv, options, (name, bytes) => {
    const room = maxBytes - seen[name];
    if (room > 0) kept[name].push(bytes.subarray(0, room));
    seen[name] += bytes.length;
  });
  return {
    ...status,
    stdout: Buffer.concat(kept.stdout),
    stderr: Buffer.concat(kept.stderr),
    stdoutTruncated: seen.stdout > maxBytes,
    stderrTruncated: seen.stderr > maxBytes,
  };
}

/** An emulated guest on a saturated machine carries little more than this. */
const SLOWEST_MS_PER_MIB = 20_000;

function transferBudgetMs(bytes: number): number {
  const carrying = Math.floor(bytes / 2 ** 20) * SLOWEST_MS_PER_MIB;
  return Math.min(FILE_BUDGET_MS + carrying, DEFAULT_BUDGET_MS);
}

function fileError(
  verb: 'read' | 'write',
  channel: Channel,
  path: string,
  outcome: ExecOutcome,
  budgetMs: number,
): StudioError {
  const cause = outcome.timedOut
    ? `it took more than ${budgetMs / 1000} s`
    : outcome.stderr.toString().trim().split(': ').at(-1);
  return new StudioError(
    verb === 'read' ? 'guest-file-read-failed' : 'guest-file-write-failed',
    `Could not ${verb} ${path} on "${channel.guest}": ${cause}.`,
    `Check the path, and that the user may ${verb} it.`,
    { details: { guest: channel.guest } },
  );
}

const COPY = copyBytes('$2');

const READ_SCRIPT = `[ ! -d "$1" ] || { echo 'Is a directory' >&2; exit 1; }
${COPY} <"$1"`;

export async function readFile(
  channel: Channel,
  path: string,
  { maxBytes = OUTPUT_LIMIT_BYTES, ...options }: ReadOptions = {},
): Promise<Buffer> {
  const argv = channel.script(READ_SCRIPT, path, String(maxBytes + 1));
  const budgetMs = transferBudgetMs(maxBytes);
  const outcome = await exec(channel, argv, { ...options, budgetMs }, maxBytes);
  if (outcome.rc !== 0) throw fileError('read', channel, path, outcome, budgetMs);
  if (outcome.stdoutTruncated) throw tooLarge(path, maxBytes);
  return outcome.stdout;
}

function tooLarge(path: string, limit: number): StudioError {
  return new StudioError(
    'file-too-large',
    `${path} is larger than the ${limit / 2 ** 20} MiB that one transfer may carry.`,
    'Split it, or stream it with `range-studio exec`.',
  );
}

// A file given a mode is private until complete, so that a secret is never readable by others.
const WRITE_SCRIPT = `set -e
mkdir -p -- "$(dirname -- "$1")"
if [ -n "$3" ]; then rm -f -- "$1" 2>/dev/null || true; umask 077; fi
${COPY} >"$1"
[ -z "$3" ] || chmod "$3" -- "$1"`;

/** Writes a file, making its parent folders. */
export async function writeFile(
  channel: Channel,
  path: string,
  content: Uint8Array | string | { stream: Readable; size: number },
  { mode = '', ...options }: WriteOptions = {},
): Promise<void> {
  const bytes = typeof content === 'string' ? Buffer.from(content) : content;
  const [input, size] = 'stream' in bytes ? [bytes.stream, bytes.size] : [bytes, bytes.length];
  if (size > FILE_LIMIT_BYTES) throw tooLarge(path, FILE_LIMIT_BYTES);
  const argv = channel.script(WRITE_SCRIPT, path, String(size), mode);
  const budgetMs = transferBudgetMs(size);
  const outcome = await exec(channel, argv, { ...options, input, countsInput: true, budgetMs });
  if (outcome.rc !== 0) throw fileError('write', channel, path, outcome, budgetMs);
}
