/** Each kind of collector as a function that reads what is new. A failed read throws. */
import { createContext, runInContext } from 'node:vm';
import { errnoOf, messageOf } from '../../base/errors.ts';
import type { TelemetryPoll } from '../../format/streams/observers.ts';
import type { Collector } from '../../model/definition/collectors.ts';
import { compilePythonPattern } from '../../model/definition/python-pattern.ts';
import type { Channel } from '../channel/channel.ts';
import { FIND_WRITER, LogProducer } from './log-producer.ts';

const POLL_BUDGET_SECONDS = 30;
/** Read again on each poll, to tell a file that grew from one that was rewritten. */
const OVERLAP_BYTES = 256;
/** Room for the two lines that precede a file's bytes: its writer and its size. */
const HEADER_BYTES = 32;
const CURSOR_WINDOW_BYTES = 4096;
const MATCH_BUDGET_MS = 1000;
const LARGEST_POLL_BYTES = 16 * 2 ** 20;

interface Reading {
  bytes: Buffer;
  /** The cause, when something was lost. */
  gap?: string;
  /** More is waiting, and the next read will go on with it. */
  hasMore?: boolean;
  fields: TelemetryPoll;
}

/** A read that failed and lost nothing: the next goes on from the same watermark, and checks it. */
export class Postponed extends Error {}

/** With `keepsRest`, what is past the cap is left for the next read, where a reader can do that. */
export type Reader = (keepsRest?: boolean) => Promise<Reading>;
type Runner = Pick<Channel, 'run' | 'script'>;
type SourceOf<Kind> = Extract<Collector['source'], { kind: Kind }>;

const matchContext = createContext();
const NOTHING = Buffer.alloc(0);
const READ_FILE = `[ -f "$1" ] || { echo absent; exit; }
${FIND_WRITER}
find_writer "$1" "$4"
exec <"$1" && stat -L -c %s -- "$1" && tail -c "+$2" | head -c "$3"`;

/** Keeps the output's first `limit` bytes and its end, however much a guest prints. */
async function run(
  channel: Runner,
  argv: string[],
  limit: number,
  user?: string,
): Promise<{ head: Buffer; tail: Buffer; size: number }> {
  const pieces: Buffer[] = [];
  let [tail, size, errors] = [NOTHING, 0, ''];
  const options = { user, budgetMs: POLL_BUDGET_SECONDS * 1000 };
  const { rc, timedOut } = await channel.run(argv, options, (name, bytes) => {
    if (name === 'stderr') {
      errors = (errors + bytes.toString()).slice(-200);
      return undefined;
    }
    if (size < limit) pieces.push(bytes.subarray(0, limit - size));
    tail = Buffer.concat([tail, bytes]).subarray(-CURSOR_WINDOW_BYTES);
    size += bytes.length;
    return undefined;
  });
  if (timedOut) throw new Postponed(`it took more than ${POLL_BUDGET_SECONDS} s`);
  if (rc !== 0) throw new Error(`exit status ${rc}: ${errors.trim()}`);
  return { head: Buffer.concat(pieces), tail, size };
}

function fileReader(channel: Runner, { path }: SourceOf<'file'>, cap: number): Reader {
  let offset = 0;
  let seen: Buffer = NOTHING;
  const producer = new LogProducer();

  function startOver(outcome: string, anomaly: string): Reading {
    const lost = offset > 0 && { anomaly };
    [offset, seen] = [0, NOTHING];
    const fields = { outcome, watermark: 0, advanced: false, ...lost };
    return { bytes: NOTHING, fields, gap: lost ? 'watermark-regression' : undefined };
  }

  return async (keepsRest = false) => {
    const [from, count] = [offset - seen.length + 1, seen.length + cap];
    const argv = channel.script(READ_FILE, path, String(from), String(count), producer.search());
    const { head } = await run(channel, argv, count + HEADER_BYTES).catch((error) => {
      throw new Postponed(messageOf(error));
    });
    const start = head.toString('latin1', 0, HEADER_BYTES);
    if (start.startsWith('absent\n')) return startOver('absent', 'rotated-or-deleted');
    const [header, writer = '', digits] = /^(\w{1,10})\n(\d{1,15})\n/.exec(start) ?? [];
    if (!header) throw new Postponed('the guest gave no size for the file');
    const [size, read] = [Number(digits), head.subarray(header.length)];
    if (size < offset || !read.subarray(0, seen.length).equals(seen)) {
      return startOver('quiet', 'watermark-regression');
    }
    const bytes = read.subarray(seen.length, count);
    const hasMore = keepsRest && size > offset + cap;
    const truncated = !keepsRest && size > offset + cap;
    offset = truncated ? size : offset + bytes.length;
    seen = truncated ? NOTHING : Buffer.from(read.subarray(0, count).subarray(-OVERLAP_BYTES));
    const advanced = bytes.length > 0;
    const outcome = truncated ? 'capped' : advanced ? 'ok' : 'quiet';
    const state = producer.stateAfter(writer, advanced);
    const fields = { outcome, watermark: offset, advanced, truncated, producer: state };
    return { bytes, fields, hasMore, gap: truncated ? 'poll-truncated' : undefined };
  };
}

/** The last cursor in the end of a command's output, and the lines there that hold none. */
function splitCursor(tail: Buffer, pattern: RegExp): { found: string | undefined; kept: Buffer[] } {
  // Latin-1 keeps each byte as it is, whether or not the log is UTF-8.
  const text = tail.toString('latin1');
  const found = [...text.matchAll(new RegExp(pattern, `${pattern.flags}g`))].at(-1)?.groups?.g1;
  const kept = (text.match(/[^\n]*\n|[^\n]+/g) ?? []).filter((line) => !pattern.test(line));
  return {
    found: found && Buffer.from(found, 'latin1').toString(),
    kept: kept.map((line) => Buffer.from(line, 'latin1')),
  };
}

/** A guest chooses the text, so it could make a careless pattern backtrack for ever. */
function withinMatchBudget<T>(work: () => T): T {
  const context = Object.assign(matchContext, { work });
  try {
    return runInContext('work()', context, { timeout: MATCH_BUDGET_MS });
  } catch (error) {
    const isLate = errnoOf(error) === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
    throw isLate ? new Error(`cursor_pattern took more than ${MATCH_BUDGET_MS} ms`) : error;
  }
}

function commandReader(channel: Runner, source: SourceOf<'command'>, cap: number): Reader {
  const compiled = compilePythonPattern(source.cursor_pattern, { multiline: true });
  if ('error' in compiled) return () => Promise.reject(new Error(compiled.error));
  let cursor: string | null = null;

  return async () => {
    const before = cursor;
    const argv =
      before === null
        ? source.bootstrap
        : source.command.map((word) => word.replaceAll('{cursor}', () => before));
    const { head, tail, size } = await run(channel, argv, cap, source.user).catch((error) => {
      // What is logged before there is a cursor is never read.
      throw before === null ? new Error(messageOf(error)) : error;
    });
    const { found, kept } = withinMatchBudget(() => splitCursor(tail, compiled.regex));
    cursor = found ?? before;
    const truncated = size > cap;
    const bytes = truncated ? head : Buffer.concat([head.subarray(0, size - tail.length), ...kept]);
    const replay = found === undefined && bytes.length > 0;
    const usual = replay || cursor === null ? 'cursor-missing' : bytes.length > 0 ? 'ok' : 'quiet';
    const fields = {
      outcome: truncated ? 'truncated' : usual,
      watermark: cursor,
      advanced: cursor !== before,
      truncated,
      replay,
      rc: 0,
      bytes: bytes.length,
    };
    return { bytes, fields, gap: truncated ? 'poll-truncated' : undefined };
  };
}

export function readerFor(channel: Runner, { source, max_poll_bytes }: Collector): Reader {
  const cap = Math.min(max_poll_bytes, LARGEST_POLL_BYTES);
  return source.kind === 'file'
    ? fileReader(channel, source, cap)
    : commandReader(channel, source, cap);
}
