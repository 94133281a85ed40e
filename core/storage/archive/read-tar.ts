import { pipeline } from 'node:stream/promises';
import { extract, type Header } from 'tar-stream';
import { unlessAborted } from '../../base/waiting.ts';

const BLOCK_BYTES = 512;

export interface TarMember {
  header: Header;
  /** Read it before asking for the next member, or leave it and it is skipped. */
  content: AsyncIterable<Uint8Array>;
}

// A member whose archive broke before it was read would never end, so each read watches for that.
async function* contentOf(
  member: AsyncIterable<unknown>,
  size: number,
  broken: AbortSignal,
): AsyncGenerator<Uint8Array> {
  const pieces = (member as AsyncIterable<Uint8Array>)[Symbol.asyncIterator]();
  for (let read = 0; ; ) {
    const { done, value } = await unlessAborted(pieces.next(), broken);
    if (done && read < size) throw new Error('it ends in the middle of a file');
    if (done) return;
    read += value.length;
    yield value;
  }
}

// Cut between two members, a tar would otherwise read as a smaller one that is whole.
async function* requireClosed(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let tail: Buffer = Buffer.alloc(0);
  for await (const piece of bytes) {
    tail = Buffer.concat([tail, piece.subarray(-BLOCK_BYTES)]).subarray(-BLOCK_BYTES);
    yield piece;
  }
  if (tail.some(Boolean)) throw new Error('it ends before its closing block');
}

/** The members of a tar stream, in order. A stream that fails or is cut short throws. */
export async function* readTar(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<TarMember> {
  const tar = extract();
  const broken = new AbortController();
  pipeline(requireClosed(bytes), tar).catch((error) => {
    broken.abort(error);
    tar.destroy(error);
  });
  for await (const member of tar) {
    member.on('error', () => {});
    // tar-stream would wait for ever for the content of a folder, or of a size that it cannot read.
    if (member.header.type === 'directory') member.header.size = 0;
    if (!Number.isSafeInteger(member.header.size)) throw new Error('a header has no valid size');
    yield {
      header: member.header,
      content: contentOf(member, member.header.size ?? 0, broken.signal),
    };
    member.resume();
  }
  broken.signal.throwIfAborted();
}
