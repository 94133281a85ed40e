/** An eval's `log.jsonl`: any process may read it at any time, and writers take turns. */
import { open, stat } from 'node:fs/promises';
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
  #endsLine = true;
  #seen = { ino: 0, size: 0, mtimeMs: 0 };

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
      await file.appendFile(`${this.#endsLine ? '' : '\n'}${lineText(line)}`);
      await file.sync();
    } finally {
      await file.close();
    }
  }

  async #catchUp(): Promise<LogState> {
    const { ino = 0, size = 0, mtimeMs = 0 } = (await unlessMissing(stat(this.#path))) ?? {};
    const seen = this.#seen;
    const isSameSize = ino === seen.ino && size === seen.size;
    if (isSameSize && mtimeMs === seen.mtimeMs && !this.#state.isTorn) return this.#state;
    if (ino !== seen.ino || size < this.#position || (isSameSize && mtimeMs !== seen.mtimeMs)) {
      [this.#state, this.#position, this.#lines, this.#endsLine] = [emptyState(), 0, 0, true];
    }
    if (size > this.#position) await this.#readUpTo(size);
    this.#state.isTorn = size > this.#position;
    this.#seen = { ino, size, mtimeMs };
    return this.#state;
  }

  async #readUpTo(size: number): Promise<void> {
    const file = await open(this.#path);
    try {
      const buffer = Buffer.allocUnsafe(Math.min(size - this.#position, LONGEST_LINE));
      while (this.#position < size) {
        const wanted = Math.min(buffer.length, size - this.#position);
        const { bytesRead } = await file.read(buffer, 0, wanted, this.#position);
        const bytes = buffer.subarray(0, bytesRead);
        const whole = bytes.lastIndexOf(NEWLINE) + 1;
        // An editor may have dropped the last line's end, and no torn line is valid JSON.
        const isUnfinished = whole === 0 && bytesRead < LONGEST_LINE;
        if (isUnfinished && parseJson(bytes.toString().trim()) === undefined) return;
        for (const text of bytes.toString('utf8', 0, whole || bytesRead).split('\n'))
          this.#take(text.trim());
        this.#position += whole || bytesRead;
        this.#endsLine = whole > 0;
      }
    } finally {
      await file.close();
    }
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
