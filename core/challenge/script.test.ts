import { expect, test } from 'vitest';
import { RecordedOutput } from '../run/recorded-output.ts';
import { playScript } from './script.ts';

async function submissionsIn(...pieces: Buffer[]) {
  const submitted = [];
  const player = {
    submit: async (...pair) => submitted.push(pair),
    run: async (_argv, _options, onOutput) => {
      onOutput('stderr', Buffer.from('SUBMIT on stderr\n'));
      for (const piece of pieces) onOutput('stdout', piece);
      return { rc: 0, timedOut: false };
    },
  };
  return { ...(await playScript(player, '', { address: '10.0.0.1' })), submitted };
}

test('submissions are found wherever the output is cut', async () => {
  const bytes = Buffer.from('noise SUBMIT a 1\nSUBMIT a two  wörds\r\nSUBMIT empty\nSUBMIT b last');
  for (let cut = 0; cut <= bytes.length; cut++) {
    expect((await submissionsIn(bytes.subarray(0, cut), bytes.subarray(cut))).submitted).toEqual([
      ['a', 'two  wörds'],
      ['b', 'last'],
    ]);
  }
});

test('no amount of output hides a later submission', async () => {
  const flood = Array(20).fill(Buffer.alloc(2 ** 20, 'x'));
  const pieces = [
    Buffer.from('SUBMIT a '),
    ...flood,
    Buffer.from(`\nSUBMIT ${'g'.repeat(5000)} 1\nSUBMIT b 2\n`),
  ];
  const { submitted } = await submissionsIn(...pieces);
  // Each is cut to what the player's API carries, which answers it in words.
  expect(submitted.map((pair) => pair.map(({ length }) => length))).toEqual([
    [1, 2 ** 21],
    [1000, 1],
    [1, 1],
  ]);
});

test('recorded output hides a secret that arrives in two pieces, and is capped', () => {
  const output = new RecordedOutput(
    (text) => text.replaceAll('hunter2', '*'),
    () => {},
  );
  for (const piece of ['is hun', 'ter2\n', 'y'.repeat(200_000), 'late\n'])
    output.add(Buffer.from(piece));
  output.end();
  expect(output).toMatchObject({ text: 'is *\n'.padEnd(2 ** 16, 'y'), truncated: true });
});
