/** Reads a log in this process, which should be a task's: the log may be anybody's. */
import { closeSync, fstatSync, openSync } from 'node:fs';
import zlib from 'node:zlib';
import type { EvalLog } from '../../../format/eval/log.ts';
import type { HarnessMessage } from '../../../format/streams/harness.ts';
import { openZip } from '../../../storage/archive/read-zip.ts';
import { fill } from '../../../storage/folder/folder-source.ts';
import { gather, partsOf, unreadable } from './gather-log.ts';
import { nameOf } from './log-copies.ts';
import type { LogFile } from './log-file.ts';
import { logFormat } from './log-format.ts';
import type { LogPart, SampleKey } from './log-json.ts';
import { keyOf } from './logged-attempts.ts';
import { readableMessages } from './sample-account.ts';
import { zipContents } from './zip-parts.ts';

function openLog(path: string): LogFile & { close(): void } {
  const file = openSync(path, 'r');
  return {
    path,
    size: fstatSync(file).size,
    async read(position, length) {
      const bytes = Buffer.allocUnsafe(length);
      return bytes.subarray(0, fill(file, position, bytes));
    },
    async *members() {
      // A sample's id is in its name, and may be one that no file could have.
      const zip = await openZip(path, { decodeStrings: false });
      try {
        for await (const entry of zip.eachEntry()) {
          const member = {
            offset: entry.relativeOffsetOfLocalHeader,
            method: entry.compressionMethod,
            packedSize: entry.compressedSize,
            size: entry.uncompressedSize,
          };
          yield [String(entry.fileName), member];
        }
      } finally {
        zip.close();
      }
    },
    inflate: async (packed, maxOutputLength) => zlib.inflateRawSync(packed, { maxOutputLength }),
    firstFrame: (packed, maxOutputLength) => zlib.zstdDecompressSync?.(packed, { maxOutputLength }),
    close: () => closeSync(file),
  };
}

/** To `skim` an `.eval` log is to read only its list of samples, which has no bindings or digests. */
export async function readLogHere(path: string, { skim = false } = {}): Promise<EvalLog> {
  let file: ReturnType<typeof openLog> | undefined;
  try {
    file = openLog(path);
    return await gather(file, skim);
  } catch (error) {
    throw unreadable(path, error);
  } finally {
    file?.close();
  }
}

/** All that anyone could read out of a log, in pieces: its file, and then what is packed in that. */
export async function* logTexts(path: string): AsyncGenerator<Uint8Array, void> {
  const file = openLog(path);
  try {
    for (let at = 0; at < file.size; at += 2 ** 20) yield await file.read(at, 2 ** 20);
    if ((await logFormat(path)) === 'eval') yield* zipContents(file);
  } catch (error) {
    throw unreadable(path, error);
  } finally {
    file.close();
  }
}

export async function* loggedParts(path: string, only?: SampleKey): AsyncGenerator<LogPart> {
  const file = openLog(path);
  try {
    yield* partsOf(file, only);
  } finally {
    file.close();
  }
}

/** The messages of each sample in turn, or of one: for records that do not hold them. */
export async function* loggedMessages(
  path: string,
  only?: SampleKey,
): AsyncGenerator<SampleKey & { messages: HarnessMessage[] }, void> {
  try {
    for await (const part of loggedParts(path, only)) {
      if (part.type !== 'sample') continue;
      const key = keyOf(part.sample);
      if (only && nameOf(only) !== nameOf(key)) continue;
      yield { ...key, messages: readableMessages(part.sample) };
      if (only) return;
    }
  } catch (error) {
    throw unreadable(path, error);
  }
}
