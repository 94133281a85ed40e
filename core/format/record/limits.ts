/** What a record may hold before we refuse to read it. Chunks stream, so their size is free. */
export const LIMITS = {
  files: 2_000_000,
  folderDepth: 16,
  manifestBytes: 64 * 2 ** 20,
  /** The largest chunk whose payload is looked into. */
  payloadBytes: 256 * 2 ** 20,
  /** Of a stream that coverage is worked out from: about a month of canaries. */
  streamLines: 5_000_000,
  bindingBytes: 4 * 2 ** 20,
  keyBytes: 64 * 1024,
} as const;
