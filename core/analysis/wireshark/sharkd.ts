/** Wireshark's engine, as a separate program. It parses what guests sent, so it is given nothing else. */
import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, existsSync, openSync } from 'node:fs';
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import pLimit from 'p-limit';
import { StudioError } from '../../base/errors.ts';
import { parseJson } from '../../base/json.ts';
import { findProgram, isRoot } from '../../base/processes.ts';
import { setting } from '../../base/settings.ts';
import { within } from '../../base/waiting.ts';

/** Where its installers put it, off the PATH. */
const INSTALLED = [
  '/Applications/Wireshark.app/Contents/MacOS/sharkd',
  'C:\\Program Files\\Wireshark\\sharkd.exe',
];
const NOBODY = 65_534;
const NO_LOOK_UPS = [
  'network_name',
  'use_external_name_resolver',
  'mac_name',
  'dns_pkt_addr_resolution',
];
/** Longer than the most packets that it is given take on a slow machine. */
const STUCK_MS = 15 * 60_000;

export const INSTALL_HINT =
  'Install it: `sudo apt install wireshark-common`, `sudo dnf install wireshark-cli`, or Wireshark itself on macOS and Windows. RANGE_STUDIO_SHARKD names one that is elsewhere.';

export function findSharkd(): string | undefined {
  const named = setting('SHARKD');
  if (named) return existsSync(named) ? named : undefined;
  return findProgram('sharkd') ?? INSTALLED.find(existsSync);
}

/** It reads a request of over 2 KiB as several, and its answers would then be out of step. */
export const fitsARequest = (filter: string): boolean =>
  Buffer.byteLength(JSON.stringify(filter)) <= 1800;

/** A request that it understood and would not carry out. */
export class Refusal extends Error {}

interface Answer {
  id?: number;
  result?: unknown;
  error?: { message: string };
}

export class Sharkd {
  readonly #child: ChildProcess;
  readonly #lines: AsyncIterator<string>;
  readonly #inTurn = pLimit(1);
  readonly #capture: string | undefined;
  #requests = 0;

  /** `folder` is empty, and stands for its user's settings and plug-ins. `capture` may be filled later. */
  constructor(program: string, folder: string, capture?: string) {
    // As nobody it cannot enter our folder, so it reaches the capture through a descriptor.
    const descriptor = capture !== undefined && isRoot() ? openSync(capture, 'r') : undefined;
    this.#capture = descriptor === undefined ? capture : '/dev/fd/3';
    const home = isRoot() ? '/nonexistent' : folder;
    this.#child = spawn(program, ['-'], {
      stdio: ['pipe', 'pipe', 'ignore', descriptor ?? 'ignore'],
      env: {
        HOME: home,
        WIRESHARK_CONFIG_DIR: home,
        TZ: 'UTC',
        LC_ALL: 'C.UTF-8',
        SystemRoot: process.env.SystemRoot,
      },
      windowsHide: true,
      ...(isRoot() && { uid: NOBODY, gid: NOBODY, cwd: '/' }),
    });
    if (descriptor !== undefined) closeSync(descriptor);
    // A failure to start or to listen shows as the end of its output.
    this.#child.on('error', () => {}).stdin?.on('error', () => {});
    this.#lines = createInterface(this.#child.stdout as Socket)[Symbol.asyncIterator]();
    for (const held of [this.#child, this.#child.stdin as Socket, this.#child.stdout as Socket])
      held.unref();
    for (const name of NO_LOOK_UPS)
      this.call('setconf', { name: `nameres.${name}`, value: false }).catch(() => {});
  }

  async load(): Promise<void> {
    await this.call('load', { file: this.#capture });
  }

  call<Result>(method: string, params?: object): Promise<Result> {
    return this.#inTurn(async () => {
      const output = this.#child.stdout as Socket;
      // It does not answer some requests that fail, so one that it always answers follows each.
      const requests = [{ method, params }, { method: 'status' }].map((one) => ({
        jsonrpc: '2.0',
        id: ++this.#requests,
        ...one,
      }));
      this.#child.stdin?.write(requests.map((one) => `${JSON.stringify(one)}\n`).join(''));
      output.ref();
      const answer = await within(STUCK_MS, this.#answerBefore(this.#requests)).finally(() =>
        output.unref(),
      );
      if (answer === undefined) {
        this.close();
        throw new StudioError(
          'dissector-failed',
          "Wireshark's engine, sharkd, ended or hung while it read these packets.",
          'Update Wireshark, or export fewer packets by address or port and open those.',
        );
      }
      if (answer.error) throw new Refusal(answer.error.message);
      return answer.result as Result;
    });
  }

  close(): void {
    this.#child.kill('SIGKILL');
  }

  /** Undefined when it has ended. */
  async #answerBefore(id: number): Promise<Answer | undefined> {
    let answer: Answer = { error: { message: 'It gave no answer' } };
    for (let line = await this.#lines.next(); !line.done; line = await this.#lines.next()) {
      const next = parseJson(line.value) as Answer | undefined;
      if (next?.id === id) return answer;
      answer = next ?? answer;
    }
    return undefined;
  }
}
