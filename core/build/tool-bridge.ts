import { execFile } from 'node:child_process';
import { constants, createReadStream, openSync } from 'node:fs';
import { mkdtemp, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { Socket } from 'node:net';
import { posix, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { errnoOf } from '../base/errors.ts';
import { quote } from '../base/shell-text.ts';
import { waitUntil } from '../base/waiting.ts';
import type { Channel } from '../runtime/channel/channel.ts';
import { type OpenFile, runTool, type Tool, type ToolCall } from './guest-tools.ts';

const { join } = posix;
const READER_TIMEOUT_MS = 60_000;

export interface ToolBridge {
  /** The paths of IR_EXEC and IR_PUSH. */
  tools: Record<Tool, string>;
  /** Ends the calls still in progress, and removes the wrappers. */
  close(): Promise<void>;
}

export function toolPaths(spool: string): Record<Tool, string> {
  return { IR_EXEC: join(spool, 'ir-exec'), IR_PUSH: join(spool, 'ir-push') };
}

// Plain sh and named pipes, so that recipes work from a packaged app with no Node installed.
export function wrapper(spool: string, tool: string): string {
  return `#!/bin/sh
call=$(mktemp -d ${quote(join(spool, 'call.XXXXXXXX'))}) || exit 125
printf '%s\\0' ${tool} "$PWD" "$@" >"$call/request" && mkfifo "$call/stdout" "$call/stderr" || exit 125
echo "\${call##*/}" >${quote(join(spool, 'calls'))}
cat "$call/stderr" >&2 &
cat "$call/stdout"
wait
read -r status <"$call/status" || status=125
rm -rf "$call"
exit "$status"
`;
}

/** Reads what a wrapper wrote. */
export function parseRequest(request: string): Pick<ToolCall, 'tool' | 'cwd' | 'args'> {
  const [tool, cwd = '', ...args] = request.split('\0').slice(0, -1);
  return { tool: tool as Tool, cwd, args };
}

const openFile: OpenFile = async (cwd, name) => {
  const path = resolve(cwd, name);
  const stats = await stat(path).catch(() => undefined);
  return stats?.isFile() ? { stream: createReadStream(path), size: stats.size } : undefined;
};

/** Opens a pipe once its reader has. A blocking open would hold a thread if the reader never came. */
async function openForWriting(path: string, signal: AbortSignal): Promise<Socket> {
  let fd: number | undefined;
  const opened = (): boolean => {
    try {
      fd = openSync(path, constants.O_WRONLY | constants.O_NONBLOCK);
    } catch (error) {
      if (errnoOf(error) !== 'ENXIO') throw error;
    }
    return fd !== undefined;
  };
  if (!(await waitUntil(opened, { timeoutMs: READER_TIMEOUT_MS, intervalMs: 2, signal }))) {
    throw new Error('The caller never read its output.');
  }
  return new Socket({ fd, readable: false, writable: true });
}

async function answer(channel: Channel, folder: string, call: AbortController): Promise<void> {
  const { signal } = call;
  const pipes: Partial<Record<'stdout' | 'stderr', Socket>> = {};
  try {
    for (const name of ['stdout', 'stderr'] as const) {
      // A reader that leaves early, as `head` does, ends the command.
      pipes[name] = (await openForWriting(join(folder, name), signal)).on('error', () =>
        call.abort(),
      );
    }
    const request = parseRequest(await readFile(join(folder, 'request'), 'utf8'));
    const onOutput = (name: 'stdout' | 'stderr', bytes: Buffer): Promise<void> =>
      new Promise((written) => pipes[name]?.write(bytes, () => written()));
    const status = await runTool(channel, { ...request, signal, onOutput, openFile });
    await writeFile(join(folder, 'status'), `${status}\n`);
  } finally {
    for (const pipe of Object.values(pipes)) pipe.end(() => pipe.destroy());
  }
}

/** Makes an IR_EXEC and an IR_PUSH that reach one guest, and no other. */
export async function openToolBridge(channel: Channel, parent: string): Promise<ToolBridge> {
  const spool = await mkdtemp(join(parent, 'tools-'));
  const tools = toolPaths(spool);
  for (const [tool, path] of Object.entries(tools))
    await writeFile(path, wrapper(spool, tool), { mode: 0o700 });
  await promisify(execFile)('mkfifo', [join(spool, 'calls')]);
  // Open for writing too, so that the pipe does not end when a wrapper closes it.
  const fd = openSync(join(spool, 'calls'), constants.O_RDWR | constants.O_NONBLOCK);
  const requests = new Socket({ fd, readable: true, writable: false });
  const calls = new Map<AbortController, Promise<unknown>>();
  createInterface({ input: requests }).on('line', (name) => {
    const call = new AbortController();
    // A call that fails here leaves no status, which its wrapper reports as a channel failure.
    const answered = answer(channel, join(spool, name), call).catch(() => {});
    calls.set(
      call,
      answered.finally(() => calls.delete(call)),
    );
  });

  async function close(): Promise<void> {
    requests.destroy();
    for (const call of calls.keys()) call.abort();
    await Promise.all(calls.values());
    await rm(spool, { recursive: true, force: true });
  }

  return { tools, close };
}
