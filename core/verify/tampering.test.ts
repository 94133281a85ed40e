import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { memoryStore, writeSample } from '../storage/record/testing/memory-record.ts';
import { checkRecord } from './testing/check.ts';

const original = memoryStore();
const host = await writeSample(original);
const keys = [...original.files.keys()];
const manifests = keys.filter((key) => key.startsWith('manifests/'));
const runs = { seed: 20261225, numRuns: 600 };
const bytesOf = (key: string) => Buffer.from(original.files.get(key) ?? '');

async function passesWith(key: string, content?: Buffer | string) {
  const files = new Map(original.files);
  if (content === undefined) files.delete(key);
  else files.set(key, Buffer.from(content));
  return (await checkRecord(memoryStore(files), { seals: { host } })).report.ok;
}

function changed(value: unknown, noise: number) {
  if (typeof value === 'number') return value * 2 + 1;
  if (typeof value !== 'string') return 1;
  const index = noise % value.length;
  return value.slice(0, index) + (value[index] === 'a' ? 'b' : 'a') + value.slice(index + 1);
}

test('a change to any value of a bound manifest is caught', () =>
  fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...manifests),
      fc.nat(),
      fc.nat(),
      async (key, pick, noise) => {
        const isLeaf = (value: unknown) => value === null || typeof value !== 'object';
        let leaves = 0;
        const parsed = JSON.parse(String(bytesOf(key)), (_, value) => {
          if (isLeaf(value)) leaves += 1;
          return value;
        });
        let seen = 0;
        const edited = JSON.stringify(parsed, (_, value) =>
          isLeaf(value) && seen++ === pick % leaves ? changed(value, noise) : value,
        );
        expect(await passesWith(key, edited)).toBe(false);
      },
    ),
    runs,
  ));

test('any flipped bit of a chunk is caught', () => {
  const chunks = keys.filter((key) => key.startsWith('chunks/') && bytesOf(key).length > 0);
  return fc.assert(
    fc.asyncProperty(fc.constantFrom(...chunks), fc.nat(), fc.nat(7), async (key, place, bit) => {
      const bytes = bytesOf(key);
      bytes.writeUInt8(bytes.readUInt8(place % bytes.length) ^ (1 << bit), place % bytes.length);
      expect(await passesWith(key, bytes)).toBe(false);
    }),
    runs,
  );
});

test.each(keys)('removing or extending %s is caught', async (key) => {
  expect(await passesWith(key)).toBe(false);
  expect(await passesWith(key, Buffer.concat([bytesOf(key), Buffer.of(0)]))).toBe(false);
});

test('indenting, reordering keys and respelling numbers and text passes', () =>
  fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...manifests),
      fc.nat(8),
      fc.nat(9),
      async (key, indent, turn) => {
        const rotate = (_: string, value: unknown) => {
          if (typeof value !== 'object' || !value || Array.isArray(value)) return value;
          const members = Object.entries(value);
          return Object.fromEntries([...members.splice(turn % members.length), ...members]);
        };
        const text = JSON.stringify(JSON.parse(String(bytesOf(key))), rotate, indent);
        expect(await passesWith(key, text.replaceAll('\n', '\r\n'))).toBe(true);
      },
    ),
    { ...runs, numRuns: 100 },
  ));
