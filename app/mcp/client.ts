import type { Transport } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import type { RunLauncher } from '../../core/run/launch/launcher.ts';
import { detachedLauncher } from '../runs/detached.ts';

export const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/** Whoever a seat is served to. */
export interface Client {
  transport: Transport;
  left: Promise<void>;
  /** Starts its range. */
  launcher: RunLauncher;
}

/** The program that started this one. It may kill its server, so a run gets a process of its own. */
export function clientOnStdio(maxMessageBytes?: number): Client {
  const left = Promise.withResolvers<void>();
  const leave = (): void => {
    left.resolve();
    process.stdin.destroy();
  };
  // Neither a closed pipe nor a signal may end this process before the seat is given up.
  process.stdout.removeAllListeners('error').on('error', leave);
  process.stderr.on('error', () => {});
  process.stdin.once('end', leave).once('close', leave);
  for (const signal of ENDING_SIGNALS) process.once(signal, leave);
  const limits = { maxBufferSize: maxMessageBytes };
  const transport = new StdioServerTransport(process.stdin, process.stdout, limits);
  // It also closes by itself, on a message over its limit.
  transport.onclose = leave;
  return { transport, left: left.promise, launcher: detachedLauncher };
}
