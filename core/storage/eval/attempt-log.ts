/** An eval's `log.jsonl`: any process may read it at any time, and writers take turns. */
import { type FileHandle, open } from 'node:fs/promises';
import pLimit from 'p-limit';
import { StudioError } from '../../base/errors.ts';
import { PRIVATE, unlessMissing } from '../../base/files.ts';
import { parseJson, tryParse } from '../../base/json.ts';
import { LONGEST_LINE } from '../../base/lines.ts';
import { withLock } from '../../base/lock.ts';
import { isAlive, type ProcessIdentity } from '../../base/processes.ts';
import { evalPath } from '../../base/state-paths.ts';
import type { EvalPlace } from '../../format/eval/plan.ts';
import {
  type AttemptOutcome,
  type LogLine,
  logLineSchema,
  STORED_VERSION,
} from '../../format/eval/stored.ts';

const NEWLINE = 0x0a;
const REMEMBERED_BYTES = 256;

export interface StoredAttempt {
  place: EvalPlace;
  /** The one that is to report its outcome. */
  process: ProcessIdentity;
  outcome?: AttemptOutcome;
}

/** What the lines so far add up to. */
export interface LogState {
  /** In the order that they started. */
  attempts: Map<number, StoredAttempt>;
  lastOrder: number;
  /** By `sampleKey`. */
  latest: Map<string, StoredAttempt>;
  opened?: Extract<LogLine, { event: 'opened' }>;
  /** These two are cleared when it is opened again. */
  closed?: Extract<LogLine, { event: 'closed' }>;
  isStopAsked: boolean;
  /** The number of the first line that cannot be read. */
  damagedLine?: number;
  /** Its last line is unfinished: it is being written, or its writer died. */
  isTorn: boolean;
}

export const sampleKey = (sample: string, epoch: number): string => `${epoch} ${sample}`;
export const lineText = (line: LogLine): string => `${JSON.stringify(line)}\n`;

export function isBeingPlayed({ opened, closed }: LogState): boolean {
  return opened !== undefined && !closed && isAlive(opened.process);
}

export function refuseLaterVersion(id: string, value: unknown): void {
  const version = (value as { version?: unknown } | null | undefined)?.version;
  if (typeof version !== 'number' || version <= STORED_VERSION) return;
  const message = `The eval ${id} is stored in version ${version}, and only version ${STORED_VERSION} is known.`;
  throw new StudioError('unsupported-version', message, 'Update Range Studio.');
}

const emptyState = (): LogState => ({
  attempts: new Map(),
  lastOrder: 0,
  latest: new Map(),
  isStopAsked: false,
  isTorn: false,
});

/** False for a line that cannot follow those before it. */
function apply(state: LogState, line: LogLine): boolean {
  if (line.event === 'started') {
    const attempt = { place: line.place, process: line.process };
    if (line.place.order <= state.lastOrder) return false;
    state.lastOrder = line.place.order;
    state.attempts.set(line.place.order, attempt);
    state.latest.set(sampleKey(line.place.sample, line.place.epoch), attempt);
  } else if (line.event === 'ended') {
    const attempt = state.attempts.get(line.order);
    if (!attempt || attempt.outcome) return false;
    attempt.outcome = line.outcome;
  } else if (line.event === 'opened') {
    Object.assign(state, { opened: line, closed: undefined, isStopAsked: false });
  } else if (line.event === 'closed') state.closed = line;
  else state.isStopAsked = true;
  return true;
}

/** Each call reads only what was added since the last. */
export class AttemptLog {
  readonly #id: string;
  readonly #path: string;
  readonly #onLine: ((line: LogLine, whole: unknown) => void) | undefined;
  readonly #inTurn = pLimit(1);
  #state = emptyState();
  #position = 0;
  #lines = 0;
  /** What came just before `#position`. If that has moved, the file was rewritten. */
  #lastRead: Buffer = Buffer.alloc(0);

  /** `onLine` also gets each line as it was written, with what the schema leaves out. */
  constructor(id: string, onLine?: (line: LogLine, whole: unknown) => void) {
    this.#id = id;
    this.#path = evalPath(id, 'log.jsonl');
    this.#onLine = onLine;
  }

  read(): Promise<LogState> {
    return this.#inTurn(() => this.#catchUp());
  }

  /** Adds the line that `next` gives, if any. No other process writes between the two. */
  append<Line extends LogLine | undefined>(next: (state: LogState) => Line): Promise<Line> {
    const work = async (): Promise<Line> => {
      const line = next(await this.#catchUp());
      if (line) await this.#write(line);
      return line;
    };
    return this.#inTurn(() => withLock(evalPath(this.#id, 'lock'), work));
  }

  async #write(line: LogLine): Promise<void> {
    const file = await open(this.#path, 'a', PRIVATE.file);
    try {
      // Its writer never got past it, so nothing rests on a torn line.
      if (this.#state.isTorn) await file.truncate(this.#position);
      const endsLine = (this.#lastRead.at(-1) ?? NEWLINE) === NEWLINE;
      await file.appendFile(`${endsLine ? '' : '\n'}${lineText(line)}`);
      await file.sync();
    } finally {
      await file.close();
    }
  }

  async #catchUp(): Promise<LogState> {
    const file = await unlessMissing(open(this.#path));
    try {
      if (!file || !(await this.#continuesIn(file))) {
        this.#state = emptyState();
        [this.#position, this.#lines, this.#lastRead] = [0, 0, Buffer.alloc(0)];
      }
      if (file) await this.#readOn(file);
      return this.#state;
    } finally {
      await file?.close();
    }
  }

  async #continuesIn(file: FileHandle): Promise<boolean> {
    const { length } = this.#lastRead;
    const { buffer } = await file.read(Buffer.alloc(length), 0, length, this.#position - length);
    return buffer.equals(this.#lastRead);
  }

  async #readOn(file: FileHandle): Promise<void> {
    const { size } = await file.stat();
    const buffer = Buffer.allocUnsafe(Math.max(0, Math.min(size - this.#position, LONGEST_LINE)));
    while (this.#position < size) {
      const wanted = Math.min(buffer.length, size - this.#position);
      const { bytesRead } = await file.read(buffer, 0, wanted, this.#position);
      const length = buffer.subarray(0, bytesRead).lastIndexOf(NEWLINE) + 1 || bytesRead;
      const bytes = buffer.subarray(0, length);
      // An editor may have dropped the last line's end, and no torn line is valid JSON.
      const isUnfinished = bytes.at(-1) !== NEWLINE && length < LONGEST_LINE;
      if (isUnfinished && parseJson(bytes.toString().trim()) === undefined) break;
      for (const text of bytes.toString().split('\n')) this.#take(text.trim());
      this.#position += length;
      this.#lastRead = Buffer.from(bytes.subarray(-REMEMBERED_BYTES));
    }
    this.#state.isTorn = this.#position < size;
  }

  #take(text: string): void {
    if (text === '') return;
    const whole = parseJson(text);
    refuseLaterVersion(this.#id, whole);
    const line = tryParse(logLineSchema, whole);
    this.#lines += 1;
    if (line && apply(this.#state, line)) this.#onLine?.(line, whole);
    else this.#state.damagedLine ??= this.#lines;
  }
}
