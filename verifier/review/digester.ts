/** Hashes the files that will be asked for next: in batches on other threads, or else a few at once here. */
import type { ChunkFile, Digester } from '../../core/verify/inputs.ts';
import type { Folder } from '../files/folder.ts';
import { hashElsewhere } from './hashers.ts';
import { digestOf } from './platform.ts';

/** A thread holds one file of its batch twice over, so this bounds the memory too. */
const BATCH = { files: 128, bytes: 24 * 2 ** 20 };
/** A batch holds no memory while it waits. What is hashed here does. */
const AHEAD = { batches: 8, files: 16, bytes: 32 * 2 ** 20 };

type Digest = Promise<string | undefined>;

export function folderDigester(folder: Folder): Digester {
  const expected = new Map<string, number>();
  const here = new Map<string, { size: number; digest: Digest }>();
  const elsewhere = new Map<string, { size: number; digest: Digest }>();
  let batches = 0;

  async function digestNow(key: string, size: number): Digest {
    const file = folder.file(key);
    return file?.size === size ? digestOf(file) : undefined;
  }

  function startBatch(): boolean {
    const batch: { key: string; blob: Blob }[] = [];
    let bytes = 0;
    for (const [key, size] of expected) {
      bytes += size;
      const file = folder.file(key);
      if (!file?.slice || file.size !== size) break;
      if (bytes > BATCH.bytes || batch.length === BATCH.files) break;
      batch.push({ key, blob: file.slice(0, size) });
      expected.delete(key);
    }
    if (batch.length === 0) return false;
    batches += 1;
    const hashed = hashElsewhere(batch.map(({ blob }) => blob)).finally(() => batches--);
    for (const [at, { key, blob }] of batch.entries())
      elsewhere.set(key, { size: blob.size, digest: hashed.then((digests) => digests?.[at]) });
    return true;
  }

  function startHere(): boolean {
    const [[key, size] = ['', 0]] = expected;
    const bytes = [...here.values()].reduce((sum, one) => sum + one.size, size);
    if (!key || here.size >= AHEAD.files || bytes > AHEAD.bytes) return false;
    expected.delete(key);
    const digest = digestNow(key, size);
    // What cannot be read is an error only if it is asked for.
    digest.catch(() => {});
    here.set(key, { size, digest });
    return true;
  }

  function startMore(): void {
    while (batches < AHEAD.batches && (startBatch() || startHere()));
  }

  return {
    expect(files: ChunkFile[]): void {
      for (const { key, size } of files) expected.set(key, size);
      startMore();
    },
    async digest(key, size) {
      const early = here.get(key) ?? elsewhere.get(key);
      for (const one of [expected, here, elsewhere]) one.delete(key);
      startMore();
      // A batch fails as a whole. Read alone, each file gives its own digest or its own error.
      return (early?.size === size && (await early.digest)) || digestNow(key, size);
    },
  };
}
