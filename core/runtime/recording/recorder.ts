/**
 * A `Recorder` holds a run's two writers. Its `Observers` declare what will be watched, and then watch
 * it: packets and programs through the runtime's `Sensors`, and logs and VMs through their channels.
 */
import { messageOf } from '../../base/errors.ts';
import { sha256 } from '../../base/sha256.ts';
import { runPath } from '../../base/state-paths.ts';
import type { Binding } from '../../format/record/binding.ts';
import { jsonLine } from '../../format/record/canonical-json.ts';
import type { Entry, Stamp } from '../../format/record/format.ts';
import type { Sink } from '../../format/sink.ts';
import { WALL_JUMP_SECONDS } from '../../format/streams/coverage.ts';
import type { Notes, StreamName } from '../../format/streams/lines.ts';
import type { Stage } from '../../format/streams/stages.ts';
import type { Collector } from '../../model/definition/collectors.ts';
import { keepBinding } from '../../storage/record/binding.ts';
import { instant, now } from '../../storage/record/clock.ts';
import { RecordWriter } from '../../storage/record/writer.ts';
import type { Reporter } from '../run-context.ts';
import { journalEntry, removeJournal } from './entry-journal.ts';
import { LineBatch } from './line-batch.ts';
import { Observers } from './observers.ts';
import { ReadBack } from './read-back.ts';
import type { RecordingSettings } from './settings.ts';
import { recordingSettings } from './settings.ts';

const POLL_MS = 1000;
const POLLS_PER_HEARTBEAT = 5;
const POLLS_PER_WITNESS_POLL = 2;
const CONSOLE_CHUNK_BYTES = 2 ** 20;
const ARGV_STREAM = /^(exec\/|oracle$)/;
const VERIFY_STAGES = new Set(['readiness', 'ready', 'verify']);

/** Told of each part of a record as it becomes final: of a file before any entry or file that names it. */
export interface RecordWatcher {
  onStored(key: string): void;
  onEntry(writer: string, entry: Entry): void;
}

function watched(sink: Sink, { onStored }: RecordWatcher): Sink {
  return {
    location: sink.location,
    async put(key, bytes) {
      const outcome = await sink.put(key, bytes);
      onStored(key);
      return outcome;
    },
  };
}

/** Writes a run's record. `host` holds what is seen from outside; `driver`, what we did to it. */
export class Recorder {
  readonly location: string;
  readonly host: RecordWriter;
  readonly driver: RecordWriter;
  readonly observers: Observers;
  readonly settings: RecordingSettings;
  readonly readBack: ReadBack;
  readonly #reporter: Reporter;
  readonly #runId: string;
  readonly #heartbeats: LineBatch<'heartbeat'>;
  readonly #clocks: LineBatch<'clock'>;
  readonly #timer: NodeJS.Timeout;
  readonly #pending = new Map<string, { pieces: Buffer[]; size: number }>();
  readonly #consoleBytes = new Map<string, number>();
  readonly #secrets: string[] = [];
  #lastPoll: Stamp = now();
  #polls = 0;
  #reportedRecords = -1;

  constructor(
    reporter: Reporter,
    sink: Sink,
    run: { id: string; project: string },
    collectors: Collector[],
    watcher?: RecordWatcher,
  ) {
    const onTrouble = (message: string): void => this.trouble(message);
    const identity = { leaseId: run.id, sampleId: run.project, onTrouble };
    this.location = sink.location;
    this.readBack = new ReadBack(
      watcher ? watched(sink, watcher) : sink,
      runPath(run.id, 'read-back'),
    );
    const writerNamed = (writer: string): RecordWriter =>
      new RecordWriter(this.readBack.sink, {
        writer,
        ...identity,
        salts: true,
        redact: (stream, text) => (ARGV_STREAM.test(stream) ? this.mask(text) : text),
        onEntry: (entry) => {
          journalEntry(run.id, writer, entry);
          this.readBack.add(writer, entry);
          watcher?.onEntry(writer, entry);
        },
      });
    this.host = writerNamed('host');
    this.driver = writerNamed('driver');
    this.#heartbeats = new LineBatch(this.host, 'heartbeat');
    this.#clocks = new LineBatch(this.host, 'clock');
    this.#reporter = reporter;
    this.#runId = run.id;
    this.settings = recordingSettings(onTrouble);
    const { host, driver, settings } = this;
    this.observers = new Observers({ host, driver, settings, collectors });
    this.#timer = setInterval(() => this.#poll(), POLL_MS).unref();
  }

  /** Recording never stops a run, so its failures are notices. */
  trouble(message: string): void {
    this.#reporter.emit({ type: 'notice', code: 'recording-trouble', message });
  }

  stage({ stage, status, fields }: Stage): void {
    const line = Buffer.from(jsonLine({ ...now(), stage, status, fields }));
    this.#hold('stages', line);
    if (VERIFY_STAGES.has(stage)) this.#hold('verify', line);
  }

  console(guest: string, bytes: Buffer): void {
    this.#consoleBytes.set(guest, (this.#consoleBytes.get(guest) ?? 0) + bytes.length);
    this.#hold(`console/${guest}`, bytes);
  }

  /** From now on `mask` hides this hex text, and so does the exec log, should a guest pass it on. */
  addSecret(secret: string): void {
    this.#secrets.push(secret);
  }

  /** For any text of a player's or a module's that is recorded or sent away. */
  mask(text: string): string {
    if (this.#secrets.length === 0) return text;
    return text.replace(new RegExp(this.#secrets.join('|'), 'gi'), '[secret]');
  }

  /** The digest of each secret in this text, as its plant gives it. */
  secretsIn(text: string): string[] {
    return this.#secrets.filter((secret) => text.includes(secret)).map((secret) => sha256(secret));
  }

  /** Adds one stamped line to a stream of the driver's. */
  note<Kind extends keyof Notes>(stream: StreamName<Kind>, line: Notes[Kind]): void {
    const stamp = now();
    this.driver.append(stream, jsonLine({ ...line, ...stamp }), instant(stamp));
  }

  /** Stores a manifest part for each writer, so that a crash from here on leaves a record to seal. */
  async checkpoint(): Promise<void> {
    this.#poll();
    this.#flushRoutineLines();
    await Promise.all([this.host.checkpoint(), this.driver.checkpoint()]);
  }

  /** Stores all that has been handed over. False when the sink has not taken all of it. */
  async catchUp(): Promise<boolean> {
    this.#ship(now());
    return (await Promise.all([this.host.catchUp(), this.driver.catchUp()])).every(Boolean);
  }

  /** Ends a record that nobody will keep: no seal, no binding. Its folder may then be removed. */
  async discard(): Promise<void> {
    clearInterval(this.#timer);
    await Promise.all([this.host.discard(), this.driver.discard()]);
    await removeJournal(this.#runId);
  }

  /** Undefined when no writer could store its seal. */
  async seal(): Promise<Binding | undefined> {
    clearInterval(this.#timer);
    this.#poll();
    this.#heartbeat(true);
    this.#flushRoutineLines();
    const [driver, host] = await Promise.all([
      this.driver.seal(),
      this.host.seal({ incomplete: !this.observers.stoppedCleanly }),
    ]);
    this.#reportTotals();
    if (driver && host) await removeJournal(this.#runId);
    if (!driver && !host) return undefined;
    const binding: Binding = { location: this.location, seals: {}, chain_heads: {} };
    for (const [writer, sealed] of Object.entries({ driver, host })) {
      if (!sealed) continue;
      binding.seals[writer] = sealed.digest;
      binding.chain_heads[writer] = sealed.heads;
    }
    await keepBinding(this.#runId, binding).catch((error: unknown) => {
      this.trouble(`The record's binding could not be kept: ${messageOf(error)}`);
    });
    return binding;
  }

  #hold(stream: StreamName, bytes: Buffer): void {
    const held = this.#pending.get(stream) ?? { pieces: [], size: 0 };
    this.#pending.set(stream, held);
    held.pieces.push(bytes);
    held.size += bytes.length;
    if (held.size >= CONSOLE_CHUNK_BYTES) this.#ship(now());
  }

  #ship(end: Stamp): void {
    for (const [stream, { pieces }] of this.#pending) {
      this.host.append(stream, Buffer.concat(pieces), { start: this.#lastPoll, end });
    }
    this.#pending.clear();
  }

  #poll(): void {
    const stamp = now();
    const elapsed = (stamp.monotonic ?? 0) - (this.#lastPoll.monotonic ?? 0);
    const drift = Math.abs(stamp.wall - this.#lastPoll.wall - elapsed);
    if (drift > WALL_JUMP_SECONDS) {
      this.#clocks.addNow({ kind: 'wall-jump', drift_s: drift, ...stamp });
    }
    this.#ship(stamp);
    this.#lastPoll = stamp;
    this.observers.poll(this.#polls % POLLS_PER_WITNESS_POLL === 0);
    if (this.#polls++ % POLLS_PER_HEARTBEAT === 0) this.#heartbeat(false);
    this.#reportTotals();
  }

  #heartbeat(final: boolean): void {
    const stamp = now();
    const sources = [
      { source: 'streamer', tap_errors: 0, status_available: true, final },
      ...this.observers.captures.map((capture) => capture.heartbeat()),
      ...[...this.#consoleBytes].map(([guest, bytes]) => ({ source: `console/${guest}`, bytes })),
    ];
    this.#heartbeats.add(...sources.map((source) => ({ ...source, wall: stamp.wall })));
    this.#clocks.add({ kind: 'clock', ...stamp });
  }

  #flushRoutineLines(): void {
    this.#heartbeats.flush();
    this.#clocks.flush();
  }

  #reportTotals(): void {
    const sum = (key: 'bytes' | 'records' | 'gaps'): number =>
      this.host.totals[key] + this.driver.totals[key];
    if (sum('records') === this.#reportedRecords) return;
    this.#reportedRecords = sum('records');
    const totals = { bytes: sum('bytes'), records: sum('records'), gaps: sum('gaps') };
    this.#reporter.emit({ type: 'evidence', location: this.location, ...totals });
  }
}
