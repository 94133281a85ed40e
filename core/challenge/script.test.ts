import { expect, test } from 'vitest';
import { RecordedOutput } from '../job/recorded-output.ts';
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

test('past 16 MiB nothing more is submitted, not even the line that was cut', async () => {
  const flood = Buffer.from(`${'x'.repeat(2 ** 24 - 22)}\nSUBMIT a 1\nSUBMIT b 2345\n`);
  expect(await submissionsIn(flood)).toMatchObject({
    stdoutTruncated: true,
    submitted: [['a', '1']],
  });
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
