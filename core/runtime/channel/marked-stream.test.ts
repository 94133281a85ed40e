import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { MarkedStream } from './marked-stream.ts';

const MARKER = '\x1eend';
const output = fc
  .array(fc.constantFrom('\x1e', '\x1ee', '\x1een', 'e', 'x', '123'))
  .map((pieces) => pieces.join(''));
const cuts = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 });

function feed(text: string, sizes) {
  const stream = new MarkedStream(MARKER, 3);
  let passed = '';
  for (let at = 0, turn = 0; at < text.length; turn++) {
    expect(stream.trailer).toBeUndefined();
    const end = at + sizes[turn % sizes.length];
    passed += stream.push(Buffer.from(text.slice(at, end)));
    at = end;
  }
  return { stream, passed };
}

test('output and trailer come out whole, however the reads cut them', async () => {
  const property = fc.property(output, cuts, (text, sizes) => {
    const { stream, passed } = feed(`${text}${MARKER}042`, sizes);
    expect([passed, stream.trailer, String(stream.rest())]).toEqual([text, '042', '']);
  });
  await fc.assert(property, { seed: 3 });
});

test('a stream that ends with no marker loses nothing', async () => {
  const property = fc.property(output, cuts, (text, sizes) => {
    const { stream, passed } = feed(text, sizes);
    expect([passed + stream.rest(), stream.trailer]).toEqual([text, undefined]);
  });
  await fc.assert(property, { seed: 3 });
});
