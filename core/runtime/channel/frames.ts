import type { Duplex } from 'node:stream';

const HEADER_BYTES = 8;

/**
 * A frame is a kind, low byte first, and a length, high byte first, of 32 bits each. Then
 * comes a payload, which may come in pieces.
 */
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
        onPayload(header.readUInt32LE(0), payload);
        continue;
      }
      const copied = bytes.copy(header, headerLength, offset, offset + HEADER_BYTES - headerLength);
      offset += copied;
      headerLength = (headerLength + copied) % HEADER_BYTES;
      if (headerLength === 0) remaining = header.readUInt32BE(4);
    }
  };
}

/** Resolves when the stream is over, however it ends: its owner finds out what happened. */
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
