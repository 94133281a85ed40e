import { deflateRawSync } from 'node:zlib';

/** Quickly, and into a buffer of its own: a slice would keep zlib's larger one alive. */
export function deflated(bytes: Uint8Array): Uint8Array {
  return new Uint8Array(deflateRawSync(bytes, { level: 1 }));
}
