/** A run with a far owner, as its client has it. See `far-owner.ts` for how the parts fit. */
import { EventEmitter, once, setMaxListeners } from 'node:events';
import type { Duplex, Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { type Failure, messageOf, StudioError, toFailure } from '../../base/errors.ts';
import { replaceJson } from '../../base/files.ts';
import { isAlive } from '../../base/processes.ts';
import { runPath } from '../../base/state-paths.ts';
import { unlessAborted } from '../../base/waiting.ts';
import type { Binding } from '../../format/record/binding.ts';
import type { RunEvent, RunEventBody } from '../../format/run/events.ts';
import type { FarRun } from '../../format/run/far.ts';
import { type EndedBy, hasEnded, type StoredRun } from '../../format/run/state.ts';
import { connectHolder } from '../../runtime/connect-runtime.ts';
import { appendEvent } from '../../runtime/event-log.ts';
import type { HeldLease } from '../../runtime/lease.ts';
import { removeJournal } from '../../runtime/recording/entry-journal.ts';
import { recordSink, sealAbandonedRecord } from '../../runtime/recording/record-store.ts';
import { forgetOldRuns, saveRun } from '../../runtime/run-store.ts';
import { keepBinding } from '../../storage/record/binding.ts';
import type { Followed } from '../followed.ts';
import { removeWhenBack } from '../lost-engine.ts';
import { sampleResult } from '../sample-result.ts';
import { gradingBy } from './far-grades.ts';
import type { FetchLog } from './fetch-log.ts';
import { OwnerLink } from './owner-link.ts';
import { type Ending, eventsItem, ItemReader, type Request, type Standing } from './protocol.ts';
import { RecordCopy } from './record-copy.ts';

const ASK_AGAIN_MS = 200;
const STARTER_POLL_MS = 250;
/** Less than this may be only the time that a greeting took. */
const LEAST_CLOCK_LEAD_S = 1;
// biome-ignore format: a list
const COPIED_EVENTS = new Set<string>([
  'status', 'plan', 'stage', 'log', 'notice', 'guest', 'traffic', 'terminal', 'evidence',
  'scoreboard', 'deadline', 'score',
] satisfies RunEvent['type'][]);

export interface Following {
  run: StoredRun & { engine: string; evidence: string };
  far: FarRun;
  lease: HeldLease;
  log: FetchLog;
  /** Left out when the run is picked up from a process that has ended. */
  order?(): Promise<Readable>;
  onEvent?(event: RunEvent): void;
}

export class FollowedRun implements Followed {
  summary: StoredRun;
  readonly ended: Promise<void>;
  readonly #setup: Following;
  readonly #link: OwnerLink;
  readonly #copy: RecordCopy;
  readonly #abort = new AbortController();
  readonly #settled = Promise.withResolvers<void>();
  readonly #stopWanted = Promise.withResolvers<EndedBy>();
  /** Sends `connection` and `storage`, each time that one fails. */
  readonly #setbacks = new EventEmitter().setMaxListeners(0);
  readonly #interruptions = new Map<string, Failure | null>();
  #far: FarRun;
  #saved: Promise<void> = Promise.resolve();
  #binding: Binding | undefined;
  #isLetGo = false;

  constructor(setup: Following) {
    const { run, far, lease, log, order } = setup;
    const { signal } = this.#abort;
    setMaxListeners(0, signal);
    this.#setup = setup;
    this.#far = far;
    this.summary = { ...run, owner_pid: process.pid };
    if (run.status === 'running' || run.status === 'kept') this.#settled.resolve();
    if (far.stop) this.#stopWanted.resolve(far.stop);
    lease.onLost(() => {
      this.summary = { ...this.summary, status: 'reaped' };
      this.letGo();
    });
    const open = async (): Promise<Duplex> => {
      const { farOwners } = await connectHolder(run.engine);
      if (!farOwners) throw new Error(`${run.engine} holds no owners.`);
      return farOwners.connect(run.id);
    };
    this.#link = new OwnerLink(open, {
      onConnected: () => this.#interrupt('connection', null),
      onGone: (failure) => this.#abort.abort(StudioError.from(failure)),
      onUnreachable: ({ code, message, hint }) =>
        this.#interrupt('connection', {
          code,
          message,
          hint: `The run goes on there, and is attached again when that machine answers. ${hint}`,
        }),
    });
    const sink = recordSink(run.id, lease, run.evidence);
    const onBlocked = (failure: Failure | null): void => this.#interrupt('storage', failure);
    this.#copy = new RecordCopy(
      { id: run.id, sink, log, signal, onBlocked },
      { isResumed: !order },
    );
    this.ended = this.#live();
  }

  get settled(): Promise<void> {
    return this.#settled.promise;
  }

  connect(): Duplex {
    this.#link.tryNow();
    return this.#link.request({ for: 'call' });
  }

  keep(): Promise<void> {
    return this.#keepFar({ ends_with: null });
  }

  async stop(by: EndedBy = 'stopped'): Promise<Binding | null> {
    const done = new AbortController();
    // A player that has finished wants its score, however long the machine is away.
    const setbacks = (by === 'stopped' ? ['connection', 'storage'] : ['storage']).map((name) =>
      once(this.#setbacks, name, { signal: done.signal }).catch(() => {}),
    );
    await this.#wantStop(by);
    await Promise.race([this.ended, ...setbacks]);
    done.abort();
    await this.#saved;
    return this.#binding ?? null;
  }

  letGo(): void {
    this.#isLetGo = true;
    this.#abort.abort();
  }

  async #wantStop(by: EndedBy): Promise<void> {
    if (this.#far.stop || this.#abort.signal.aborted) return this.#link.tryNow();
    this.#stopWanted.resolve(by);
    this.#link.tryNow();
    await this.#keepFar({ stop: by });
  }

  async #live(): Promise<void> {
    const { signal } = this.#abort;
    const watch = setInterval(() => {
      const starter = this.#far.ends_with;
      if (starter && !this.#far.stop && !isAlive(starter)) void this.#wantStop('stopped');
    }, STARTER_POLL_MS);
    const outcome = await unlessAborted(this.#follow(), signal).then(
      (ending) => ({ ending }),
      (error: unknown) => ({ failure: toFailure(error) }),
    );
    const isLetGo = this.#isLetGo;
    clearInterval(watch);
    this.#abort.abort();
    this.#link.close();
    if (isLetGo) this.#setup.lease.letGo();
    else
      await ('ending' in outcome ? this.#finish(outcome.ending) : this.#cutShort(outcome.failure));
    this.#settled.resolve();
  }

  async #follow(): Promise<Ending> {
    const { order, log, far } = this.#setup;
    const { signal } = this.#abort;
    if (order) {
      const cancelled = this.#stopWanted.promise.then(() => undefined);
      const sent = this.#untilAnswered(() => ({ for: 'order' }), sending(order));
      if (!(await Promise.race([sent, cancelled]))) throw AbortSignal.abort().reason;
    }
    const fail = (error: unknown): void => this.#abort.abort(error);
    this.#stopWanted.promise
      .then((by) => this.#untilAnswered(() => ({ for: 'stop', by }), sending()))
      .catch(fail);
    if (Object.keys(far.rubrics).length > 0)
      this.#untilAnswered(() => ({ for: 'grades' }), gradingBy(far.rubrics, signal)).catch(fail);
    const rest = (name: 'events' | 'record') => (): Request => ({
      for: name,
      from: log.offsets[name],
    });
    const [ending] = await Promise.all([
      this.#untilAnswered(rest('events'), (stream) => this.#takeEvents(stream)),
      this.#untilAnswered(rest('record'), (stream) => this.#copy.takeFrom(stream)),
    ]);
    return ending;
  }

  /** A request breaks off only when the owner's process has ended. Its successor is asked again. */
  async #untilAnswered<T>(
    request: () => Request,
    read: (stream: Duplex) => Promise<T | undefined>,
  ): Promise<T> {
    const { signal } = this.#abort;
    for (;;) {
      signal.throwIfAborted();
      const stream = this.#link.request(request());
      const answer = await read(stream).finally(() => stream.destroy());
      if (answer) return answer;
      await delay(ASK_AGAIN_MS, undefined, { signal });
    }
  }

  async #takeEvents(stream: Readable): Promise<Ending | undefined> {
    const { log } = this.#setup;
    const reader = new ItemReader(stream);
    for (;;) {
      const before = reader.position;
      const item = await reader.item(eventsItem);
      this.#abort.signal.throwIfAborted();
      if (!item || 'end' in item) return item?.end;
      const size = reader.position - before;
      log.requireRoom(size);
      if ('event' in item) this.#copyEvent(item.event as RunEvent);
      else if (!hasEnded(item.run.status)) await this.#copyStanding(item.run);
      log.add({ from: 'events', at: item.at, size });
    }
  }

  /** The end of a run is told only once its record is here. */
  #copyEvent(event: RunEvent): void {
    if (!COPIED_EVENTS.has(event.type) || (event.type === 'status' && hasEnded(event.status)))
      return;
    if (event.type === 'evidence') event.location = this.#setup.run.evidence;
    if (event.type === 'deadline') event.deadline = this.#onOurClock(event.deadline);
    this.#emit(event, this.#onOurClock(event.wall));
  }

  async #copyStanding(standing: Standing): Promise<void> {
    const { failure, deadline, status } = standing;
    if (failure && !this.summary.failure && failure.code !== 'cancelled')
      this.#emit({ type: 'failure', failure });
    const change = { ...standing, deadline: deadline && this.#onOurClock(deadline) };
    await this.#update(change as Partial<StoredRun>);
    if (status === 'running' || status === 'kept') this.#settled.resolve();
  }

  #onOurClock(wall: number): number {
    const { clockLead } = this.#link;
    return Math.abs(clockLead) < LEAST_CLOCK_LEAD_S ? wall : wall - clockLead;
  }

  async #finish({ run, seals }: Ending): Promise<void> {
    const { id } = this.summary;
    let standing = { ...run, status: hasEnded(run.status) ? run.status : 'reaped' };
    try {
      if (Object.keys(seals).length > 0) this.#binding = await this.#copy.check(seals);
      if (this.#binding) await keepBinding(id, this.#binding);
      await removeJournal(id);
    } catch (error) {
      standing = { ...run, status: 'failed', failure: toFailure(error) };
      // The run's own failure, if it had one, gives way to this.
      this.summary = { ...this.summary, failure: null };
    }
    await this.#end(standing as Standing);
  }

  /** The owner is gone or cannot be believed, so the record is sealed here, as far as it came. */
  async #cutShort(failure: Failure): Promise<void> {
    const { id, project } = this.summary;
    const { evidence } = this.#setup.run;
    if (failure.code !== 'record-copy-differs') {
      const ids = { leaseId: id, sampleId: project };
      this.#binding = await sealAbandonedRecord(evidence, ids).catch(() => undefined);
      if (this.#binding) await keepBinding(id, this.#binding).catch(() => {});
    }
    const status = failure.code === 'cancelled' ? 'cancelled' : this.#binding ? 'reaped' : 'failed';
    await this.#end({ status, failure });
  }

  async #end({ status, ...standing }: Standing): Promise<void> {
    const { lease, log, run } = this.#setup;
    const binding = this.#binding ?? null;
    if (binding) this.#emit({ type: 'sealed', binding });
    const evidence = log.files.size > 0 ? run.evidence : null;
    this.summary = { ...this.summary, evidence, interruption: undefined };
    await this.#copyStanding({ ...standing, status: 'stopping' });
    const file = this.#far.result_file;
    if (file) {
      await replaceJson(file, sampleResult(this.summary, binding)).catch((error: unknown) => {
        const message = `The result could not be written to ${file}: ${messageOf(error)}`;
        this.#emit({ type: 'notice', code: 'result-not-written', message });
      });
    }
    this.#emit({ type: 'status', status });
    await this.#update({ status, ended: Date.now() / 1000 });
    const isRemoved =
      standing.failure?.code === 'record-copy-differs' ||
      (await connectHolder(run.engine)
        .then((runtime) => runtime.removeRun(run.id))
        .then(
          () => true,
          () => false,
        ));
    // What could not be removed stays under the lease, for a sweep to try again.
    await (isRemoved ? lease.release() : lease.abandon()).catch(() => {});
    if (!isRemoved) removeWhenBack(run.id);
    await forgetOldRuns().catch(() => {});
  }

  #interrupt(what: 'connection' | 'storage', failure: Failure | null): void {
    if (this.#abort.signal.aborted) return;
    this.#interruptions.set(what, failure);
    const shown =
      this.#interruptions.get('connection') ?? this.#interruptions.get('storage') ?? null;
    if (shown?.code !== this.summary.interruption?.code) {
      this.#emit({ type: 'interruption', failure: shown });
      void this.#update({ interruption: shown ?? undefined });
    }
    if (failure) this.#setbacks.emit(what);
  }

  #emit(body: RunEventBody, wall?: number): void {
    const event = appendEvent(this.summary.id, body, wall);
    this.#setup.onEvent?.(event);
  }

  #update(change: Partial<StoredRun>): Promise<void> {
    const run = { ...this.summary, ...change };
    this.summary = run;
    return this.#save(() => saveRun(run));
  }

  #keepFar(change: Partial<FarRun>): Promise<void> {
    const far = { ...this.#far, ...change };
    this.#far = far;
    return this.#save(() => replaceJson(runPath(this.summary.id, 'far.json'), far));
  }

  /** In order, and a full disk must not stop the run. */
  #save(write: () => Promise<void>): Promise<void> {
    this.#saved = this.#saved.then(write).catch(() => {});
    return this.#saved;
  }
}

/** Sends a request's body, if it has one. True once it is answered, and undefined if it broke off. */
function sending(body?: () => Promise<Readable>): (stream: Duplex) => Promise<true | undefined> {
  return async (stream) => {
    const answered = new Promise<true | undefined>((resolve) => {
      stream
        .resume()
        .once('end', () => resolve(true))
        .once('close', () => resolve(undefined));
    });
    const source = await body?.();
    if (!source) return stream.end() && answered;
    const unreadable = new Promise<never>((_, reject) => source.on('error', reject));
    source.pipe(stream);
    return Promise.race([answered, unreadable]).finally(() => source.destroy());
  };
}
