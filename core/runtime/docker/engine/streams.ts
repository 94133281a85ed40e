import type { Duplex } from 'node:stream';
import type Docker from 'dockerode';

export type OutputName = 'stdout' | 'stderr';
export type OnOutput = (name: OutputName, bytes: Buffer) => void;

const HEADER_BYTES = 8;

/** Splits the engine's framing of a stream with no TTY, wherever the reads happen to cut it. */
export function demultiplexer(onOutput: OnOutput): (bytes: Buffer) => void {
  return frameReader((kind, bytes) => onOutput(kind === 2 ? 'stderr' : 'stdout', bytes));
}

/** A frame is a kind, three zero bytes, a 32-bit length and a payload, which may come in pieces. */
export function frameReader(
  onPayload: (kind: number, bytes: Buffer) => void,
): (bytes: Buffer) => void {
  const header = Buffer.alloc(HEADER_BYTES);
  let headerLength = 0;
  let remaining = 0;
  return (bytes) => {
    let offset = 0;
    while (offset < bytes.length) {
      if (remaining > 0) {
        const payload = bytes.subarray(offset, offset + remaining);
        offset += payload.length;
        remaining -= payload.length;
        onPayload(header.readUInt8(0), payload);
        continue;
      }
      const copied = bytes.copy(header, headerLength, offset, offset + HEADER_BYTES - headerLength);
      offset += copied;
      headerLength = (headerLength + copied) % HEADER_BYTES;
      if (headerLength === 0) remaining = header.readUInt32BE(4);
    }
  };
}

/** Resolves when the stream is over, however it ends: its owner asks the engine what happened. */
export function closed(stream: Duplex): Promise<void> {
  return new Promise((resolve) => {
    stream.on('error', () => resolve());
    stream.once('close', resolve);
    stream.once('end', () => {
      resolve();
      stream.destroy();
    });
  });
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
