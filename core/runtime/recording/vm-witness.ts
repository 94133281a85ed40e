import { randomBytes } from 'node:crypto';
import { messageOf } from '../../base/errors.ts';
import { waitUntil, within } from '../../base/waiting.ts';
import type { Stamp } from '../../format/record/format.ts';
import { now } from '../../storage/record/clock.ts';
import type { RecordWriter } from '../../storage/record/writer.ts';
import type { AgentSession } from '../channel/agent-session.ts';
import type { GuestProcess } from '../channel/guest-process.ts';
import { boundedLines } from '../channel/untrusted.ts';
import { ExecLog } from './exec-log.ts';
import { bpfSource, connectorSource, type VmExecSource } from './vm-exec-sources.ts';

/** Only a witness that is stuck takes this long over a canary, even on an emulated CPU. */
const ANSWER_TIMEOUT_MS = 60_000;
/** The guest is not ready until it has started, so a slow start loses nothing and a second is a gap. */
const START_TIMEOUT_MS = 600_000;
/** For one session. A guest that kills its witness more often than this is left as one long gap. */
const MAX_RESTARTS = 5;

/**
 * Records the processes of one VM, and their links. Only its own kernel sees them, so they are the guest's word: what
 * has left it cannot be rewritten, but its root can lie from then on. Nothing here throws.
 */
export class VmWitness {
  readonly #log: ExecLog;
  #session: AgentSession | undefined;
  #child: GuestProcess | undefined;
  #source: VmExecSource | undefined;
  #arming: Promise<void> | undefined;
  #asked: { nonce: string; at: Stamp } | undefined;
  #lastProof: Stamp = now();
  /** Since when nothing has been listening, though something should. */
  #lostAt: Stamp | undefined;
  /** Since when it has heard of programs alone. */
  #unlinkedAt: Stamp | undefined;
  #restarts = 0;
  #attemptsLeft = 0;
  #isStopped = false;

  constructor(writer: RecordWriter, guest: string) {
    this.#log = new ExecLog(writer, guest);
  }

  /** Returns once it is listening in this session, or has failed to. */
  async attach(session: AgentSession): Promise<void> {
    await this.#arming;
    this.#session = session;
    this.#attemptsLeft = MAX_RESTARTS + 1;
    await this.#arm();
  }

  /** From now on, records who opens this file. */
  async watchFile(path: string): Promise<void> {
    const { links } = this.#log;
    links.files.add(path);
    const marked = this.#child && this.#source?.links()?.watchFile(path);
    if (marked && !(await within(ANSWER_TIMEOUT_MS, marked))) links.lose('file-unwatched');
  }

  /** Has the guest run a canary. Hearing of it vouches for everything before. */
  poll(): void {
    if (this.#isStopped) return;
    this.#log.ship();
    if (!this.#child) return void this.#arm();
    if (this.#asked) return;
    this.#asked = { nonce: randomBytes(8).toString('hex'), at: now() };
    this.#source?.runCanary(this.#asked.nonce);
  }

  /** Ships every exec so far. False when it cannot vouch for this moment. */
  async catchUp(): Promise<boolean> {
    const since = now().monotonic ?? 0;
    const isProven = (): boolean => (this.#lastProof.monotonic ?? 0) >= since;
    const isSettled = (): boolean => {
      if (isProven() || !this.#child) return true;
      if (!this.#asked) this.poll();
      return false;
    };
    await waitUntil(isSettled, { timeoutMs: ANSWER_TIMEOUT_MS, intervalMs: 10 });
    this.#log.meta.flush();
    return isProven();
  }

  async stop(): Promise<void> {
    if (this.#isStopped) return;
    const isProven = await this.catchUp();
    this.#isStopped = true;
    this.#child?.disconnect();
    this.#log.ship();
    if (!isProven && this.#session) {
      this.#log.gap('poll-failed', { start: this.#lastProof, end: now() });
    }
    if (this.#unlinkedAt)
      this.#log.links.gap('links-unsupported', { start: this.#unlinkedAt, end: now() });
    this.#log.meta.flush();
  }

  #arm(): Promise<void> {
    const session = this.#session;
    if (this.#isStopped || !session?.isOpen || this.#attemptsLeft === 0) return Promise.resolve();
    this.#arming ??= this.#listen(session)
      .catch((error: unknown) => this.#lose(messageOf(error)))
      .finally(() => {
        this.#arming = undefined;
      });
    return this.#arming;
  }

  async #listen(session: AgentSession): Promise<void> {
    this.#attemptsLeft -= 1;
    for (const makeSource of [bpfSource, connectorSource]) {
      const source = makeSource(this.#log, (nonce, outcome) => this.#hearCanary(nonce, outcome));
      const child = await session.start(source.command);
      const read = boundedLines((line) => void (this.#isStopped || source.hear(line)));
      const ended = child.read((name, bytes) => void (name === 'stdout' && read(bytes)));
      const started = source.start((text) => child.stdin.write(text));
      const outcome = await within(
        START_TIMEOUT_MS,
        Promise.race([started, ended.then(() => 'ended')]),
      );
      if (outcome === true) return this.#adopt(session, source, child, ended);
      child.disconnect();
      const isBroken = outcome === 'ended' && makeSource === connectorSource;
      if (!outcome || isBroken) throw new Error('the witness did not start');
    }
    this.#attemptsLeft = 0;
    const detail = 'the kernel has no process events';
    this.#log.note({ outcome: 'unsupported', reason: 'daemon-unsupported', errno: null, detail });
  }

  #adopt(
    session: AgentSession,
    source: VmExecSource,
    child: GuestProcess,
    ended: Promise<void>,
  ): void {
    if (this.#isStopped) {
      child.disconnect();
      return;
    }
    this.#source = source;
    this.#child = child;
    this.#asked = undefined;
    if (!source.links()) this.#unlinkedAt ??= now();
    for (const path of this.#log.links.files) void source.links()?.watchFile(path);
    if (this.#lostAt) {
      this.#log.gap('exec-witness-restart', { start: this.#lostAt, end: now() });
      this.#log.note({ outcome: 'restarted', restarts: ++this.#restarts, session: session.id });
      this.#lostAt = undefined;
    }
    void ended.then(() => {
      if (this.#child === child) this.#lose('the witness stopped');
    });
  }

  #lose(error: string): void {
    if (this.#isStopped) return;
    this.#child = undefined;
    this.#lostAt ??= this.#lastProof;
    this.#log.note({ outcome: 'error', error: error.slice(0, 300) });
  }

  #hearCanary(nonce: string, outcome?: 'unheard'): boolean {
    const asked = this.#asked;
    if (nonce !== asked?.nonce) return false;
    this.#asked = undefined;
    if (outcome === 'unheard') this.#log.lose('exec-subscriber-loss');
    else {
      this.#lastProof = asked.at;
      this.#log.poll(this.#restarts, { monotonic: asked.at.monotonic, via: this.#source?.name });
    }
    return true;
  }
}
