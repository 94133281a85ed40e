import type { Duplex } from 'node:stream';
import type Docker from 'dockerode';
import { frameReader } from '../../channel/frames.ts';

export type OutputName = 'stdout' | 'stderr';
export type OnOutput = (name: OutputName, bytes: Buffer) => void;

/** Splits the engine's framing of a stream with no TTY, wherever the reads happen to cut it. */
export function demultiplexer(onOutput: OnOutput): (bytes: Buffer) => void {
  return frameReader((kind, bytes) => onOutput(kind === 2 ? 'stderr' : 'stdout', bytes));
}

/** Attaches to a container's three streams. Attach before starting it, or its first bytes are lost. */
export function attach(container: Docker.Container): Promise<Duplex> {
  const query = { stream: true, stdin: true, stdout: true, stderr: true };
  // Left to itself dockerode also posts the options as a body, which would arrive on stdin.
  const options = { hijack: true, _query: query, _body: {} };
  return new Promise<Duplex>((resolve, reject) => {
    const request = {
      path: `/containers/${container.id}/attach?`,
      method: 'POST',
      hijack: true,
      isStream: true,
      statusCodes: { 200: true, 404: 'no such container', 500: 'server error' },
      file: Buffer.alloc(0),
      options,
    };
    container.modem.dial(request, (error: unknown, socket: unknown) =>
      error ? reject(error) : resolve(socket as Duplex),
    );
  });
}
