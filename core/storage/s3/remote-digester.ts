import type { Source } from '../../format/source.ts';
import { type ChunkFile, type Digester, inlineDigester } from '../../verify/inputs.ts';
import { nodePlatform } from '../platform.ts';

const LANES = 16;
const BLOCK_BYTES = 4 * 2 ** 20;

/** Hashes several chunks at once, for a source where each read is a round trip. */
export function remoteDigester(source: Source): Digester {
  const lanes = Array.from({ length: LANES }, () => ({
    digester: inlineDigester(source, nodePlatform.hash, BLOCK_BYTES),
    idle: Promise.resolve() as Promise<unknown>,
  }));
  const started = new Map<string, Promise<string | undefined>>();

  function start(key: string, size: number): Promise<string | undefined> {
    const lane = lanes.shift() as (typeof lanes)[number];
    lanes.push(lane);
    const digest = lane.idle.then(() => lane.digester.digest(key, size));
    lane.idle = digest.catch(() => {});
    return digest;
  }

  return {
    expect(files: ChunkFile[]): void {
      for (const { key, size } of files) started.set(`${size} ${key}`, start(key, size));
    },
    digest(key: string, size: number): Promise<string | undefined> {
      const digest = started.get(`${size} ${key}`) ?? start(key, size);
      started.delete(`${size} ${key}`);
      return digest;
    },
  };
}
