import type { Writable } from 'node:stream';

/** Writes a piece of a command's output, and holds the next back while the reader is behind. */
export function passOn(stream: Writable, bytes: Buffer): Promise<void> | undefined {
  if (stream.destroyed || stream.write(bytes)) return undefined;
  return new Promise((resolve) => {
    const resume = (): void => {
      stream.off('drain', resume).off('close', resume).off('error', resume);
      resolve();
    };
    stream.on('drain', resume).on('close', resume).on('error', resume);
  });
}
