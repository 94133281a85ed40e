import { expect, test } from 'vitest';
import { OutputTail } from './output-tail.ts';

test('it keeps the last bytes, however they arrive', () => {
  const tail = new OutputTail(4);
  const seen = ['ab', 'cd', 'e', 'fghijklmn', 'o'].map((piece) => {
    tail.add(Buffer.from(piece));
    return `${tail.isCut ? '…' : ''}${tail.bytes()}`;
  });
  expect(seen).toEqual(['ab', 'abcd', '…bcde', '…klmn', '…lmno']);
});
