import type { Duplex } from 'node:stream';
import type Docker from 'dockerode';
import { frameReader } from '../../channel/frames.ts';

type OutputName = 'stdout' | 'stderr';
export type OnOutput = (name: OutputName, bytes: Buffer) => void;

/** Splits the engine's framing of a stream with no TTY, wherever the reads happen to cut it. */
export function demultiplexer(onOutput: OnOutput): (bytes: Buffer) => void {
  return frameReader((kind, bytes) => onOutput(kind === 2 ? 'stderr' : 'stdout', bytes));
}

/** For the requests that dockerode makes wrongly, or not at all. The answer is a stream. */
export function dial<Stream>(
  { modem }: Docker | Docker.Container,
  request: Parameters<Docker['modem']['dial']>[0],
): Promise<Stream> {
  return new Promise((resolve, reject) =>
    modem.dial({ ...request, isStream: true }, (error: unknown, stream: unknown) =>
      error ? reject(error) : resolve(stream as Stream),
    ),
  );
}

/** Starts one of our programs in a running container, and hands over its output. */
export async function execIn(
  container: Docker.Container,
  options: Docker.ExecCreateOptions,
  onOutput: OnOutput,
): Promise<Duplex> {
  const exec = await container.exec({ ...options, AttachStdout: true });
  const stream = await exec.start({ hijack: true, stdin: true });
  return stream.on('data', demultiplexer(onOutput));
}

/** Attaches to a container's three streams. Attach before starting it, or its first bytes are lost. */
export function attach(container: Docker.Container): Promise<Duplex> {
  const query = { stream: true, stdin: true, stdout: true, stderr: true };
  // Left to itself dockerode also posts the options as a body, which would arrive on stdin.
  const options = { hijack: true, _query: query, _body: {} };
  return dial(container, {
    path: `/containers/${container.id}/attach?`,
    method: 'POST',
    hijack: true,
    statusCodes: { 200: true, 404: 'no such container', 500: 'server error' },
    file: Buffer.alloc(0),
    options,
  });
}
