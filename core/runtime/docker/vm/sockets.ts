/** QEMU's sockets, reached through the engine: nothing is mounted from the host or published. */
import { Duplex } from 'node:stream';
import type Docker from 'dockerode';
import { closed } from '../../channel/frames.ts';
import { boundedLines, parsedJson } from '../../channel/untrusted.ts';
import { demultiplexer } from '../engine/streams.ts';
import { MONITOR_SOCKET, NOBODY } from './machine.ts';

/** Far more than a guest's windows allow: past it, the guest has stopped reading what it asks for. */
const MAX_UNSENT_BYTES = 64 * 2 ** 20;

/** It waits for the socket to exist, and closes when QEMU or its container ends. */
export async function connectSocket(container: Docker.Container, path: string): Promise<Duplex> {
  const exec = await container.exec({
    Cmd: ['socat', '-b', '65536', '-t', '0', '-', `UNIX-CONNECT:${path},forever,interval=0.1`],
    User: String(NOBODY),
    AttachStdin: true,
    AttachStdout: true,
  });
  const stream = await exec.start({ hijack: true, stdin: true });
  const socket = new Duplex({
    read: () => void stream.resume(),
    write: (bytes: Buffer, _, done) => {
      stream.write(bytes);
      if (stream.writableLength > MAX_UNSENT_BYTES) socket.destroy();
      done();
    },
    destroy: (error, done) => {
      stream.destroy();
      done(error);
    },
  });
  stream.on(
    'data',
    demultiplexer((_, bytes) => void (socket.push(bytes) || stream.pause())),
  );
  void closed(stream).then(() => socket.destroy());
  return socket;
}

export interface MonitorEvent {
  event: string;
  data?: { id?: string; open?: boolean };
}

/**
 * QEMU holds its guest until this has connected. Returns, once the machine runs, a function that
 * sends it a command; undefined if it never ran.
 */
export async function openMonitor(
  container: Docker.Container,
  onEvent: (event: MonitorEvent) => void,
): Promise<((command: string) => void) | undefined> {
  const socket = await connectSocket(container, MONITOR_SOCKET);
  const answered = Promise.withResolvers<true>();
  const hear = (line: string): void => {
    const message = parsedJson(line) as (Partial<MonitorEvent> & { return?: object }) | undefined;
    if (message?.return) answered.resolve(true);
    if (message?.event) onEvent({ ...message, event: message.event });
  };
  const ended = closed(socket.on('data', boundedLines(hear)));
  const send = (execute: string): void => void socket.write(`${JSON.stringify({ execute })}\n`);
  send('qmp_capabilities');
  return (await Promise.race([answered.promise, ended])) ? send : undefined;
}
