import { randomBytes } from 'node:crypto';
import type { AgentSession } from '../../channel/agent-session.ts';
import type { GuestProcess } from '../../channel/process-channel.ts';
import { messageOf } from '../../errors.ts';
import { now, type Stamp } from '../../evidence/clock.ts';
import type { RecordWriter } from '../../evidence/writer.ts';
import { deferred, waitUntil, within } from '../../waiting.ts';
import { boundedLines } from '../vm/untrusted.ts';
import { ExecLog } from './exec-log.ts';

/** Only a witness that is stuck takes this long over a canary, even on an emulated CPU. */
const ANSWER_TIMEOUT_MS = 60_000;
/** It starts while its guest is busy booting, and the guest is not ready until it has. */
const START_TIMEOUT_MS = 120_000;
/** For one session. A guest that kills its witness more often than this is left as one long gap. */
const MAX_RESTARTS = 5;

const EXEC_LINE =
  /^exec (\d{1,15}) (\d{1,10}) (\d{1,10}|-) (\d{1,10}|-) ([0-9a-f]+|-) ([0-9a-f]+|-)$/;

const optional = (text?: string): number | undefined => (text === '-' ? undefined : Number(text));
const bytesOf = (hex = '-'): Buffer | undefined =>
  hex === '-' ? undefined : Buffer.from(hex, 'hex');

/**
 * Records every execve in one VM. Only its own kernel sees them, so they are the guest's word: what
 * has left it cannot be rewritten, but its root can lie from then on. Nothing here throws.
 */
export class VmWitness {
  readonly #log: ExecLog;
  #session: AgentSession | undefined;
  #child: GuestProcess | undefined;
  #arming: Promise<void> | undefined;
  #asked: { nonce: string; at: Stamp } | undefined;
  #lastProof: Stamp = now();
  /** Since when nothing has been listening, though something should. */
  #lostAt: Stamp | undefined;
  #restarts = 0;
  #attemptsLeft = 0;
  #losses = 0;
  #hasLoss = false;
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

  /** Has the guest run a canary. Hearing of it vouches for everything before. */
  poll(): void {
    if (this.#isStopped) return;
    this.#log.ship();
    if (!this.#child) return void this.#arm();
    if (this.#asked) return;
    this.#asked = { nonce: randomBytes(8).toString('hex'), at: now() };
    this.#child.stdin.write(`${this.#asked.nonce}\n`);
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
    const child = await session.start('witness');
    const ready = deferred<true>();
    const read = boundedLines((line) =>
      line === 'ready' ? ready.resolve(true) : this.#hear(line),
    );
    const ended = child.read((name, bytes) => void (name === 'stdout' && read(bytes)));
    if (!(await within(START_TIMEOUT_MS, Promise.race([ready.promise, ended])))) {
      child.disconnect();
      throw new Error('the witness did not start');
    }
    if (this.#isStopped) return child.disconnect();
    this.#child = child;
    this.#asked = undefined;
    if (this.#lostAt) {
      this.#log.gap('exec-witness-restart', { start: this.#lostAt, end: now() });
      this.#log.note('restarted', { restarts: ++this.#restarts, session: session.id });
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
    this.#log.note('error', { error: error.slice(0, 300) });
  }

  #hear(line: string): void {
    if (this.#isStopped) return;
    const [, time, pid, ppid, uid, comm, argv] = EXEC_LINE.exec(line) ?? [];
    if (time) {
      const ids = { pid: Number(pid), ppid: optional(ppid), uid: optional(uid) };
      this.#log.add({ ts_ms: Number(time), ...ids, comm: bytesOf(comm), cmdline: bytesOf(argv) });
    } else if (this.#asked && line === `canary ${this.#asked.nonce}`) {
      this.#vouch(this.#asked.at);
    } else if (line.startsWith('unsupported ') && this.#attemptsLeft > 0) {
      this.#attemptsLeft = 0;
      const detail = 'the kernel has no process events';
      this.#log.note('unsupported', { reason: 'daemon-unsupported', errno: null, detail });
    } else {
      // Noted at the next canary, so that a flood of these costs the record nothing.
      this.#hasLoss = true;
    }
  }

  #vouch(askedAt: Stamp): void {
    if (this.#hasLoss) {
      this.#log.gap('exec-subscriber-loss', { start: this.#lastProof, end: now() });
      this.#log.note('subscriber-loss', { overflow_episodes: ++this.#losses });
    }
    [this.#asked, this.#hasLoss, this.#lastProof] = [undefined, false, askedAt];
    this.#log.poll(this.#restarts, { monotonic: askedAt.monotonic });
  }
}
