import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { demultiplexer } from './streams.ts';

test('frames come apart the same wherever the reads cut them', async () => {
  const frames = fc.array(
    fc.record({ kind: fc.constantFrom(1, 2), bytes: fc.uint8Array({ maxLength: 40 }) }),
  );
  const property = fc.property(frames, fc.integer({ min: 1, max: 30 }), (sent, readSize) => {
    const wire = Buffer.concat(
      sent.flatMap(({ kind, bytes }) => [Buffer.of(kind, 0, 0, 0, 0, 0, 0, bytes.length), bytes]),
    );
    const got = { stdout: [], stderr: [] };
    const push = demultiplexer((name, bytes) => got[name].push(...bytes));
    for (let at = 0; at < wire.length; at += readSize) push(wire.subarray(at, at + readSize));
    const bytesOf = (wanted) =>
      sent.filter(({ kind }) => kind === wanted).flatMap(({ bytes }) => [...bytes]);
    expect(got).toEqual({ stdout: bytesOf(1), stderr: bytesOf(2) });
  });
  await fc.assert(property, { seed: 8 });
});
