import { expect, test, vi } from 'vitest';
import { canonicalJson, floatText, jsonLine } from '../../format/record/canonical-json.ts';
import type { Sink } from '../../format/sink.ts';
import type { Source } from '../../format/source.ts';
import { checkRecord } from '../../verify/testing/check.ts';
import { at, hostWriter, memoryStore } from './testing/memory-record.ts';

async function outcome(source: Source) {
  const { badges, writers } = (await checkRecord(source)).report;
  expect(badges.integrity).toBe('intact');
  return [
    badges.seal,
    ...(writers.host?.gaps ?? []).map((gap) => `${gap.seq} ${gap.cause} ${gap.dropped}`),
  ];
}

test('numbers, strings and keys are spelled as Python spells them', () => {
  expect([5, -0, 1e-4, 1e-5, 1.5e-7, 1e15, 1e16, 5e-324].map(floatText).join(' ')).toBe(
    '5.0 -0.0 0.0001 1e-05 1.5e-07 1000000000000000.0 1e+16 5e-324',
  );
  expect(canonicalJson({ 9: 1, 10: 'é\x7f', '😀': 2n ** 60n, '\uff00': null })).toBe(
    '{"10":"\\u00e9\\u007f","9":1,"\\uff00":null,"\\ud83d\\ude00":1152921504606846976}',
  );
  expect(jsonLine({ wall: 5, draws: { wall: 5 } })).toBe('{"draws": {"wall": 5}, "wall": 5.0}\n');
});

test('the volume cap makes a gap and an incomplete seal, and a smaller chunk still fits', async () => {
  const store = memoryStore();
  const writer = hostWriter(store, { volumeBytes: 20 });
  for (const size of [6, 6, 4]) writer.append('s', Buffer.alloc(size), at(1));
  await writer.seal();
  expect(await outcome(store)).toEqual(['incomplete', '1 evidence-cap 6']);
  expect(writer.totals).toEqual({ bytes: 10, records: 3, gaps: 1 });
});

test('an outage sheds the oldest chunks in place, and the rest arrive after it', async () => {
  const store = memoryStore();
  const put = vi.fn<Sink['put']>().mockRejectedValue(new Error('disk full'));
  const onTrouble = vi.fn();
  const writer = hostWriter({ ...store, put }, { bufferBytes: 100, onTrouble });
  writer.append('s', Buffer.alloc(20), at(1));
  await writer.checkpoint();
  expect(put).toHaveBeenCalledTimes(3);
  for (const size of [90, 101]) writer.append('s', Buffer.alloc(size), at(2));
  put.mockImplementation(store.put);
  await writer.seal();
  expect(await outcome(store)).toEqual(['complete', '0 buffer-cap 20', '2 buffer-cap 101']);
  expect(onTrouble.mock.calls).toEqual([[expect.stringContaining('disk full')]]);
});

test.each([
  ['evidence-cap', { volumeBytes: 100_000 }, 40],
  ['buffer-cap', { bufferBytes: 20_000 }, 1],
])('floods that reach the %s cost no other stream', async (cause, options, floods) => {
  const store = memoryStore();
  const writer = hostWriter(store, options);
  for (let round = 0; round < 40; round++) {
    writer.append('exec/box', Buffer.alloc(100), at(1));
    for (const size of [...Array(60).fill(1000), 100, 10, 1]) {
      writer.append(`terminal/${round % floods}`, Buffer.alloc(size), at(1));
    }
  }
  await writer.seal();
  const { streams, gaps } = (await checkRecord(store)).report.writers.host;
  expect(streams['exec/box']).toMatchObject({ size: 4000, gaps: 0 });
  expect(new Set(gaps.map((gap) => gap.cause))).toEqual(new Set([cause]));
  expect(writer.totals.bytes).toBeLessThanOrEqual(100_000);
});

test('a taken key is a conflict on the first try, and delivered on a later one', async () => {
  const store = memoryStore(new Map([['chunks/host/s/000000.bin', Buffer.from('theirs')]]));
  const put: Sink['put'] = async (key, bytes) => {
    if ((await store.put(key, bytes)) === 'stored') throw new Error('the answer was lost');
    return 'exists';
  };
  const writer = hostWriter({ ...store, put });
  for (const text of ['ours', 'next']) writer.append('s', text, at(1));
  await writer.seal();
  expect(await outcome(store)).toEqual(['complete', '0 write-once-conflict 4']);
});

test('a chunk that hangs past the budget is admitted as unflushed', async () => {
  const store = memoryStore();
  const put: Sink['put'] = (key, bytes) =>
    key.endsWith('000000.bin') ? new Promise(() => {}) : store.put(key, bytes);
  const writer = hostWriter({ ...store, put }, { finalizeBudgetMs: 200 });
  for (const text of ['stuck', 'fine']) writer.append('s', text, at(1));
  await writer.seal();
  expect(await outcome(store)).toEqual(['incomplete', '0 unflushed 5']);
  expect(String(store.files.get('manifests/host/seal.json'))).toContain('"unflushed":5');
});

test('no seal is written when a part cannot be stored', async () => {
  const store = memoryStore();
  const put: Sink['put'] = (key, bytes) =>
    key.includes('part-') ? Promise.reject(new Error('no')) : store.put(key, bytes);
  const writer = hostWriter({ ...store, put });
  writer.append('s', 'x', at(1));
  expect(await writer.seal()).toBeUndefined();
  expect([...store.files.keys()]).toEqual(['chunks/host/s/000000.bin']);
});

test('a part is cut by itself at 256 entries, or after 15 seconds', async ({ onTestFinished }) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const store = memoryStore();
  const writer = hostWriter(store);
  const partsAfter = async (milliseconds: number) => {
    await vi.advanceTimersByTimeAsync(milliseconds);
    return [...store.files.keys()].filter((key) => key.includes('part-')).length;
  };
  writer.append('s', 'x', at(1));
  expect([await partsAfter(14_000), await partsAfter(2000)]).toEqual([0, 1]);
  for (let count = 0; count < 256; count += 1) writer.append('s', 'x', at(1));
  expect(await partsAfter(500)).toBe(2);
});
