/** Hands files to the threads of `hasher.ts`. */

export interface Batch {
  /** The files, end to end. */
  joined: Blob;
  sizes: number[];
}

/** Undefined when the batch could not be read as one. */
export type Hashed = string[] | undefined;

interface Hasher {
  port: MessagePort;
  /** It answers in order. */
  waiting: ((hashed: Hashed) => void)[];
}

let hashers: Hasher[] = [];

export function hashThrough(ports: readonly MessagePort[]): void {
  hashers = ports.map((port) => {
    const waiting: Hasher['waiting'] = [];
    port.onmessage = ({ data }: MessageEvent<Hashed>) => waiting.shift()?.(data);
    return { port, waiting };
  });
}

export function hashElsewhere(files: Blob[]): Promise<Hashed> {
  const [freest] = hashers.toSorted((a, b) => a.waiting.length - b.waiting.length);
  return new Promise((resolve) => {
    if (!freest) return resolve(undefined);
    const batch: Batch = { joined: new Blob(files), sizes: files.map(({ size }) => size) };
    freest.port.postMessage(batch);
    freest.waiting.push(resolve);
  });
}
