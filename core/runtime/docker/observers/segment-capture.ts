import { StudioError } from '../../../base/errors.ts';
import { within } from '../../../base/waiting.ts';
import type { Stamp } from '../../../format/record/format.ts';
import type { CaptureHeartbeat } from '../../../format/streams/observers.ts';
import { instant, now } from '../../../storage/record/clock.ts';
import type { RecordWriter } from '../../../storage/record/writer.ts';
import { BATCH_SECONDS } from '../../recording/line-batch.ts';
import { PcapCutter } from '../../recording/pcap-cutter.ts';
import type { RecordingSettings } from '../../recording/settings.ts';
import type { Reporter } from '../../run-context.ts';
import type { HelperProgram } from '../helpers/helper-programs.ts';
import { lineReader } from '../helpers/helper-script.ts';
import type { Fabric } from '../network/fabric.ts';
import type { Canaries, Canary } from './canaries.ts';
import { canaryMac } from './canaries.ts';

const KERNEL_BUFFER_KB = 32_768;
const START_TIMEOUT_MS = 60_000;
const CLOSING_TIMEOUT_MS = 10_000;
/** What tcpdump says when it is asked for its counts. */
const STATUS_LINE = /^tcpdump: \d+ packets? captured, /;

type State = 'waiting' | 'running' | 'restarting' | 'exhausted' | 'stopped';

export interface CaptureSetup {
  segment: string;
  fabric: Fabric;
  canaries: Canaries;
  writer: RecordWriter;
  settings: RecordingSettings;
}

/** tcpdump on one bridge, in the fabric. It drops every capability once it is listening. */
export class SegmentCapture {
  readonly #reporter: Reporter;
  readonly #setup: CaptureSetup;
  readonly stream: string;
  #tcpdump: HelperProgram | undefined;
  #cutter: PcapCutter | undefined;
  #state: State = 'waiting';
  #restarts = 0;
  #recovery: Promise<void> | undefined;
  #kernelDrops = 0;
  #shippedChunks = 0;
  #capturedBytes = 0;
  #shippedAt: number | null = null;
  #lastPoll: Stamp = now();
  #lastCut: Stamp = now();
  #lastDropReport: Stamp = now();
  #lostAt: Stamp | undefined;

  constructor(reporter: Reporter, setup: CaptureSetup) {
    this.#reporter = reporter;
    this.#setup = setup;
    this.stream = `pcap/${setup.segment}`;
  }

  /** Resolves once tcpdump is listening. */
  async start(): Promise<void> {
    const { segment, fabric, canaries, writer, settings } = this.#setup;
    const bridge = fabric.devices.bridge(segment);
    const argv = ['tcpdump', '-i', bridge, '-n', '-U', '-B', String(KERNEL_BUFFER_KB), '-w', '-'];
    const cutter = new PcapCutter(canaryMac(fabric, segment), (nonce) =>
      canaries.heard(this, nonce),
    );
    this.#cutter = cutter;
    const listening = Promise.withResolvers<true>();
    const dropsBefore = this.#kernelDrops;
    let [log, news] = ['', ''];
    const readStderr = lineReader((line) => {
      log = `${log}${line}\n`.slice(-1000);
      if (line.includes('listening on')) listening.resolve(true);
      const known = this.#kernelDrops;
      const drops = /(\d+) packets? dropped by kernel/.exec(line);
      if (drops) this.#noteDrops(dropsBefore + Number(drops[1]));
      if (!STATUS_LINE.test(line) || this.#kernelDrops > known) news += `${line}\n`;
    });
    this.#tcpdump = fabric.programs.start(argv, (name, bytes) => {
      if (name === 'stdout') {
        cutter.push(bytes);
        if (cutter.size >= settings.chunkBytes) this.#ship();
        return;
      }
      readStderr(bytes);
      if (news) writer.append(`capture-stderr/${segment}`, news, instant());
      news = '';
    });
    const { ended } = this.#tcpdump;
    if (!(await within(START_TIMEOUT_MS, Promise.race([listening.promise, ended])))) {
      throw new StudioError(
        'capture-failed',
        `Packet capture did not start on "${segment}".`,
        'Run `range-studio doctor` to check the engine and its kernel.',
        { details: { log_tail: log } },
      );
    }
    this.#state = 'running';
    this.#lastPoll = now();
    this.#lastCut = this.#lastPoll;
    void ended.then(() => {
      if (this.#state === 'running') this.#recovery = this.#recover();
    });
  }

  /** Ships the packets that have arrived. Canaries alone wait, so that silence costs few files. */
  poll(): void {
    const stamp = now();
    const waited = (stamp.monotonic ?? 0) - (this.#lastCut.monotonic ?? 0);
    if (this.#cutter?.hasTraffic || waited >= BATCH_SECONDS) this.#ship();
    else this.#lastPoll = stamp;
  }

  #ship(): void {
    // Scoring places traffic by its chunk's span, which the canaries that waited must not widen.
    const span = { start: this.#cutter?.hasTraffic ? this.#lastPoll : this.#lastCut, end: now() };
    this.#lastPoll = span.end;
    this.#lastCut = span.end;
    const chunk = this.#cutter?.cut();
    if (!chunk) return;
    const { segment, writer, settings } = this.#setup;
    this.#capturedBytes += chunk.bytes.length;
    if (this.#capturedBytes > settings.segmentCapBytes) {
      writer.gap(this.stream, 'capture-cap', span, chunk.bytes.length);
    } else writer.append(this.stream, chunk.bytes, span);
    this.#shippedChunks += 1;
    this.#shippedAt = span.end.wall;
    if (chunk.packets === 0) return;
    this.#reporter.emit({
      type: 'traffic',
      segment,
      packets: chunk.packets,
      bytes: chunk.packetBytes,
    });
  }

  /** Its heartbeat line. tcpdump is also asked for its count of drops, which the next one shows. */
  heartbeat(): CaptureHeartbeat {
    if (this.#state === 'running') this.#tcpdump?.signal('USR1');
    return {
      source: this.stream,
      state: this.#state,
      restarts: this.#restarts,
      kernel_drops: this.#kernelDrops,
      shipped_chunks: this.#shippedChunks,
      watermark_wall: this.#shippedAt,
    };
  }

  /**
   * Waits until every packet sent so far has been shipped. Packets arrive up to a second late, and
   * stopping tcpdump sooner loses them while it reports no drop.
   */
  async catchUp(): Promise<boolean> {
    await this.#recovery;
    return this.#shipThrough(await this.#setup.canaries.sendNow());
  }

  /** False when the capture did not end cleanly. */
  async stop(last: Canary | undefined): Promise<boolean> {
    await this.#recovery;
    const start = this.#lostAt ?? this.#lastPoll;
    const wasRunning = this.#state === 'running';
    const isComplete = wasRunning && (await this.#shipThrough(last));
    if (this.#state === 'waiting') return true;
    this.#state = 'stopped';
    await this.#end('TERM');
    this.#ship();
    const cause = wasRunning ? 'capture-unreachable' : 'capture-dead';
    if (!isComplete) this.#setup.writer.gap(this.stream, cause, { start, end: now() });
    return isComplete;
  }

  async #end(signal: string): Promise<void> {
    this.#tcpdump?.signal(signal);
    if (this.#tcpdump) await within(CLOSING_TIMEOUT_MS, this.#tcpdump.ended);
  }

  async #shipThrough(canary: Canary | undefined): Promise<boolean> {
    const hasArrived = await canary?.hasReached(this, () => this.#state === 'running');
    this.#ship();
    return hasArrived === true;
  }

  #noteDrops(total: number): void {
    const span = { start: this.#lastDropReport, end: now() };
    if (total > this.#kernelDrops) this.#setup.writer.gap(this.stream, 'kernel-drops', span);
    this.#kernelDrops = total;
    this.#lastDropReport = span.end;
  }

  async #recover(): Promise<void> {
    // What tcpdump had not yet handed over died with it, so the loss starts at the last poll.
    const start = this.#lastPoll;
    this.#state = 'restarting';
    this.#ship();
    while (this.#state === 'restarting' && this.#restarts < this.#setup.settings.maxRestarts) {
      this.#restarts += 1;
      await this.#end('KILL');
      await this.start().catch(() => {});
    }
    const recovered = this.#state !== 'restarting';
    this.#setup.writer.gap(this.stream, recovered ? 'capture-restart' : 'capture-dead', {
      start,
      end: now(),
    });
    if (recovered) return;
    this.#state = 'exhausted';
    this.#lostAt = now();
    const message = `Packets on "${this.#setup.segment}" are no longer captured. The record shows this as a gap.`;
    this.#reporter.emit({ type: 'notice', code: 'capture-dead', message });
  }
}
