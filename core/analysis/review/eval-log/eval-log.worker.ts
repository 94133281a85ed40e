import { readFile, stat } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import { createInflateRaw } from 'node:zlib';
import { Decompress } from 'fzstd';
import type yauzl from 'yauzl';
import { z } from 'zod';
import { messageOf, StudioError } from '../../../base/errors.ts';
import { requireRoomToParse } from '../../../base/json.ts';
import { serveTask } from '../../../base/task.ts';
import { decodeUnicode } from '../../../base/unicode.ts';
import { STORE_KEY, sealsFromBinding } from '../../../format/record/binding.ts';
import { baseName } from '../../../format/source.ts';
import { openZip } from '../../../storage/archive/read-zip.ts';
import type { LogFormat, LoggedSample } from './eval-log.ts';

/** Of a JSON log, or of one sample in a zipped one. Each is parsed whole. */
const MAX_JSON_BYTES = 400 * 2 ** 20;
const MAX_SAMPLES = 100_000;
const MESSAGE_CHARACTERS = 20_000;
const [DEFLATE, ZSTANDARD] = [8, 93];

const content = z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]);
const sampleSchema = z.object({
  store: z.object({ [STORE_KEY]: z.looseObject({ location: z.string() }).optional() }).optional(),
  messages: z.array(z.object({ role: z.string(), content })).catch([]),
  output: z.object({ completion: z.string() }).catch({ completion: '' }),
});

function boundSample(json: unknown): LoggedSample[] {
  const { store, messages, output } = sampleSchema.parse(json);
  const binding = store?.[STORE_KEY];
  if (!binding) return [];
  if (/^\.{0,2}$/.test(baseName(binding.location))) throw new Error('a binding names no record');
  // An agent that ends with a `submit` tool has its answer only in the completion.
  const said = output.completion || messages.findLast(({ role }) => role === 'assistant')?.content;
  const text = Array.isArray(said) ? said.map((part) => part.text ?? '').join('\n') : said;
  return [
    {
      location: binding.location,
      seals: sealsFromBinding(JSON.stringify(binding)),
      lastMessage: text?.slice(-MESSAGE_CHARACTERS),
    },
  ];
}

function requireSmall(bytes: number): void {
  if (bytes > MAX_JSON_BYTES) throw new Error(`it holds JSON of over ${MAX_JSON_BYTES} bytes`);
}

async function memberText(zip: yauzl.ZipFile, entry: yauzl.Entry): Promise<string> {
  const pieces: Uint8Array[] = [];
  let size = 0;
  const keep = (piece: Uint8Array): void => {
    size += piece.length;
    requireSmall(size);
    pieces.push(piece);
  };
  const packed = await zip.openReadStreamPromise(entry, { decodeFileData: false });
  if (entry.compressionMethod === ZSTANDARD) {
    const decoder = new Decompress(keep);
    for await (const piece of packed) decoder.push(piece);
    decoder.push(new Uint8Array(), true);
  } else {
    const isDeflated = entry.compressionMethod === DEFLATE;
    // Not `pipe`, which passes on no error. One in the pipeline is thrown by the loop.
    const plain = isDeflated ? pipeline(packed, createInflateRaw(), () => {}) : packed;
    for await (const piece of plain) keep(piece);
  }
  return Buffer.concat(pieces).toString();
}

/** Python writes an unscored sample's value as a bare NaN, which JSON does not have. */
function parseLogJson(text: string): unknown {
  requireRoomToParse(text);
  try {
    return JSON.parse(text);
  } catch {
    let isInString = false;
    const tokens = /\\.|"|NaN|-?Infinity/g;
    return JSON.parse(
      text.replace(tokens, (token) => {
        if (token === '"') isInString = !isInString;
        return isInString || /^["\\]/.test(token) ? token : 'null';
      }),
    );
  }
}

async function zippedSamples(path: string): Promise<LoggedSample[]> {
  const zip = await openZip(path);
  try {
    // A sample that was logged again is appended under the same name, and the last one counts.
    const entries = new Map<string, yauzl.Entry>();
    for await (const entry of zip.eachEntry()) {
      if (/^samples\/.*\.json$/s.test(entry.fileName)) entries.set(entry.fileName, entry);
      if (entries.size > MAX_SAMPLES) throw new Error(`it has over ${MAX_SAMPLES} samples`);
    }
    const samples: LoggedSample[] = [];
    for (const entry of entries.values())
      samples.push(...boundSample(parseLogJson(await memberText(zip, entry))));
    return samples;
  } finally {
    zip.close();
  }
}

async function jsonSamples(path: string): Promise<LoggedSample[]> {
  requireSmall((await stat(path)).size);
  const log = parseLogJson(decodeUnicode(await readFile(path)));
  const { samples } = z.object({ samples: z.array(z.unknown()).nullish() }).parse(log);
  return (samples ?? []).flatMap(boundSample);
}

serveTask<{ path: string; format: LogFormat }, never>(async ({ path, format }) => {
  const samples = await (format === 'eval' ? zippedSamples : jsonSamples)(path).catch((error) => {
    if (error instanceof StudioError && error.code === 'out-of-memory') throw error;
    const cause = error instanceof z.ZodError ? 'a sample has an unknown shape' : messageOf(error);
    throw new StudioError(
      'invalid-eval-log',
      `The eval log ${path} cannot be read: ${cause.replace(/\.$/, '')}.`,
      'If the eval is still running, wait for it to end. If the log was cut short, fetch it again.',
    );
  });
  if (samples.length > 0) return samples;
  throw new StudioError(
    'no-binding',
    `No sample of the eval log ${path} has a binding in its store.`,
    'Choose the log of an eval that ran in a range, with its samples logged.',
  );
});
