/**
 * A run whose owner is beside its engine, on another machine. The client builds and fetches images as
 * for any run, then sends the rest as an order (`order.ts`). This process carries it out as an ordinary
 * `Job`, and keeps all that it has to tell in two `Outbox`es. On the client a `FollowedRun` holds the
 * lease, copies events and evidence into the usual places, and passes calls on, so that nothing else
 * there knows the difference. Between the two is `protocol.ts`, over any byte stream that `FarOwners`
 * can open (`owner-link.ts`, `session.ts`, `channels.ts`).
 */
import { once } from 'node:events';
import { existsSync, statSync, writeFileSync } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import { type Failure, toFailure } from '../../base/errors.ts';
import { unlessMissing } from '../../base/files.ts';
import { positiveSetting } from '../../base/settings.ts';
import type { Entry } from '../../format/record/format.ts';
import { LIMITS } from '../../format/record/limits.ts';
import type { RunEvent } from '../../format/run/events.ts';
import { hasEnded, type StoredRun } from '../../format/run/state.ts';
import { listLeases } from '../../runtime/lease.ts';
import { reap, writeOff } from '../../runtime/reaper.ts';
import { readRun } from '../../runtime/run-store.ts';
import { folderSource } from '../../storage/folder/folder-source.ts';
import { keptBinding } from '../../storage/record/binding.ts';
import type { Job } from '../job.ts';
import { GradeQueue } from './far-grades.ts';
import { type OrderedJob, readOrder, storeOrder } from './order.ts';
import { Outbox } from './outbox.ts';
import { type Ending, isRecordKey, jsonLine, PROTOCOL_VERSION, type Request } from './protocol.ts';
import { Session, Wire } from './session.ts';
import { splice } from './splice.ts';

const HOUR_MS = 3_600_000;
const LOOK_MS = 1000;
const NOTE_CLIENT_MS = 60_000;
/** However soon an unattended run is to stop, a client that is there needs time to attach. */
const LEAST_ORDER_WAIT_MS = 600_000;
/** A pod keeps its share of a node for as long as it waits, so it waits less. */
const USUAL_PATIENCE = {
  container: { unattendedHours: 24, unfetchedDays: 30 },
  pod: { unattendedHours: 12, unfetchedDays: 1 },
};

const DIED: Failure = {
  code: 'owner-died',
  message: "The run's owner on the other machine died, or that machine or its engine restarted.",
  hint: 'Its record was sealed with all that it had stored. Start the range again.',
};

/** How long an owner waits for a client: to send its order or stop its run, and to fetch the record. */
export function patience({ isInPod = false } = {}): Record<'unattendedMs' | 'unfetchedMs', number> {
  const { unattendedHours, unfetchedDays } = USUAL_PATIENCE[isInPod ? 'pod' : 'container'];
  return {
    unattendedMs: positiveSetting('UNATTENDED_HOURS', unattendedHours) * HOUR_MS,
    unfetchedMs: positiveSetting('UNFETCHED_DAYS', unfetchedDays) * 24 * HOUR_MS,
  };
}

export interface FarOwnerSetup {
  id: string;
  /** Like the state folder, it must outlast this process: another may have to finish its work. */
  folder: string;
  isInPod: boolean;
  /** Starts the job, and serves its API on a socket. */
  start(job: OrderedJob): Promise<{ job: Job; socket: string }>;
  /** Removes this owner and all that it holds. */
  leave(): Promise<void>;
}

async function send(
  channel: Duplex,
  items: (gone: AbortSignal) => AsyncGenerator<string | Buffer>,
): Promise<void> {
  const gone = new AbortController();
  channel.resume().once('close', () => gone.abort());
  for await (const bytes of items(gone.signal)) {
    if (!channel.write(bytes)) await once(channel, 'drain', { signal: gone.signal });
  }
  channel.end();
}

export class FarOwner {
  readonly #setup: FarOwnerSetup;
  readonly #events: Outbox<{ event: RunEvent } | { run: StoredRun }>;
  readonly #record: Outbox<{ key: string } | { writer: string; entry: Entry }>;
  readonly #grades = new GradeQueue();
  #client: { id: unknown; session: Session } | undefined;
  #wires = 0;
  #lastClientMs: number;
  #storing: Promise<unknown> = Promise.resolve();
  #started: Promise<{ job: Job; socket: string } | undefined> | undefined;
  #ending: Ending | undefined;

  static async open(setup: FarOwnerSetup): Promise<FarOwner> {
    await mkdir(setup.folder, { recursive: true });
    return new FarOwner(setup);
  }

  private constructor(setup: FarOwnerSetup) {
    this.#setup = setup;
    this.#events = new Outbox(this.#path('events'));
    this.#record = new Outbox(this.#path('stored'));
    if (!existsSync(this.#path('last-client'))) this.#touch('last-client');
    this.#lastClientMs = statSync(this.#path('last-client')).mtimeMs;
    if (existsSync(this.#path('started'))) this.#started = this.#finishForDeadOwner();
    this.#watchForClient();
  }

  /** Takes a client's connection, whatever carries it. */
  accept(connection: Duplex): void {
    const wire = new Wire(connection, ({ version, id, isKnown }) => {
      const session = version === PROTOCOL_VERSION ? this.#sessionOf(id, isKnown) : undefined;
      wire.note({
        version: PROTOCOL_VERSION,
        received: session?.received,
        clock: Date.now() / 1000,
      });
      return session;
    });
    this.#wires += 1;
    void wire.ended.then(() => {
      this.#wires -= 1;
      this.#noteClient();
    });
  }

  /** There is one client at a time. What an earlier one had open is closed, and its commands killed. */
  #sessionOf(id: unknown, isKnown: unknown): Session | undefined {
    if (this.#client && this.#client.id === id) return this.#client.session;
    if (isKnown) return undefined;
    this.#client?.session.close();
    const session = new Session((channel, request) => {
      this.#answer(channel, request as Request).catch(() => channel.destroy());
    });
    this.#client = { id, session };
    return session;
  }

  async #answer(channel: Duplex, request: Request): Promise<void> {
    if (request.for === 'order') return this.#takeOrder(channel);
    // A client asks for nothing before its order is stored, so this one's predecessor died first.
    this.#started ??= this.#end(DIED);
    const started = await this.#started;
    if (channel.destroyed) return;
    if (request.for === 'events')
      return send(channel, (gone) => this.#eventsFrom(request.from, gone));
    if (request.for === 'record')
      return send(channel, (gone) => this.#recordFrom(request.from, gone));
    if (request.for === 'grades') return this.#grades.serve(channel);
    if (request.for === 'call' && started)
      return splice(channel, connect({ path: started.socket, allowHalfOpen: true }));
    if (request.for === 'stop') void started?.job.stop(request.by);
    channel.resume().end();
  }

  async #takeOrder(channel: Duplex): Promise<void> {
    const store = async (): Promise<void> => {
      if (this.#started) return;
      try {
        await storeOrder(channel, this.#path('order'));
        this.#started ??= this.#start();
      } catch (error) {
        // One that was cut off is sent again.
        if (!channel.destroyed) this.#started ??= this.#end(toFailure(error));
      }
    };
    this.#storing = this.#storing.then(store);
    await this.#storing;
    channel.resume().end();
  }

  async #start(): Promise<{ job: Job; socket: string } | undefined> {
    try {
      writeFileSync(this.#path('started'), '');
      const started = await this.#setup.start({
        ...(await readOrder(this.#path('order'))),
        recordAt: this.#path('record'),
        grader: this.#grades.grade,
        onEvent: (event) => this.#events.add({ event }),
        onSummary: (run) => hasEnded(run.status) || this.#events.add({ run }),
        recordWatcher: {
          onStored: (key) => this.#record.add({ key }),
          onEntry: (writer, entry) => this.#record.add({ writer, entry }),
        },
      });
      void started.job.ended.then(() => this.#end(null, started.job.summary));
      return started;
    } catch (error) {
      return this.#end(toFailure(error));
    }
  }

  async #finishForDeadOwner(): Promise<undefined> {
    await readOrder(this.#path('order')).catch(() => {});
    // Whoever removes this owner also removes what the engine would not give up now.
    for (const lease of await listLeases())
      await reap(lease).catch(() => writeOff(lease).catch(() => {}));
    const run = await readRun(this.#setup.id);
    return this.#end(run && run.status !== 'reaped' ? null : DIED, run);
  }

  async #end(failure: Failure | null, run?: StoredRun): Promise<undefined> {
    const { seals = {} } = (await keptBinding(this.#setup.id)) ?? {};
    const status = run?.status ?? 'failed';
    const standing = {
      ...run,
      status: hasEnded(status) ? status : 'reaped',
      failure: run?.failure ?? failure,
    };
    this.#ending = { run: standing as Ending['run'], seals };
    this.#events.close();
    this.#record.close();
  }

  async *#eventsFrom(from: number, signal: AbortSignal): AsyncGenerator<string> {
    for await (const item of this.#events.read(from, signal)) yield jsonLine(item);
    yield jsonLine({ end: this.#ending });
  }

  async *#recordFrom(from: number, signal: AbortSignal): AsyncGenerator<string | Buffer> {
    const folder = this.#path('record');
    const listed = new Set<string>();
    async function* file(key: string, at: number): AsyncGenerator<string | Buffer> {
      const bytes = await unlessMissing(readFile(join(folder, key)));
      if (bytes) yield* [jsonLine({ at, key, size: bytes.length }), bytes];
    }
    let last = from;
    for await (const item of this.#record.read(0, signal)) {
      if ('key' in item) listed.add(item.key);
      if (item.at <= from) continue;
      last = item.at;
      yield* 'key' in item ? file(item.key, item.at) : [jsonLine(item)];
    }
    // Casts, what a sweep added, and what a crash kept from being listed. Sorted, a seal follows its parts.
    const source = folderSource(folder);
    for (const key of ((await unlessMissing(source.list())) ?? []).sort()) {
      if (listed.has(key) || !isRecordKey(key)) continue;
      if (((await source.size(key)) ?? 0) <= LIMITS.payloadBytes) yield* file(key, last);
    }
    yield jsonLine({ end: true });
  }

  #watchForClient(): void {
    let isLeaving = false;
    const look = async (): Promise<void> => {
      const started = await this.#started;
      const awayMs = Date.now() - this.#lastClientMs;
      if (this.#wires > 0) return void (awayMs > NOTE_CLIENT_MS && this.#noteClient());
      const { unattendedMs, unfetchedMs } = patience(this.#setup);
      const { deadline = 0 } = started?.job.summary ?? {};
      if (awayMs > unattendedMs && Date.now() / 1000 > deadline) {
        this.#grades.giveUp();
        void started?.job.stop();
      }
      const orderMs = Math.max(unattendedMs, LEAST_ORDER_WAIT_MS);
      const isOver = this.#started ? this.#ending && awayMs > unfetchedMs : awayMs > orderMs;
      if (!isOver || isLeaving) return;
      isLeaving = true;
      await this.#setup.leave();
    };
    // A failure ends the process, and the next one tries again with a new connection to the engine.
    setInterval(look, LOOK_MS);
  }

  #noteClient(): void {
    this.#lastClientMs = Date.now();
    this.#touch('last-client');
  }

  #touch(name: 'last-client'): void {
    try {
      writeFileSync(this.#path(name), '');
    } catch {
      // With a full disk, the time is still known to this process.
    }
  }

  #path(name: 'order' | 'started' | 'events' | 'stored' | 'record' | 'last-client'): string {
    return join(this.#setup.folder, name);
  }
}
