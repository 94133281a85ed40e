import { expect, test } from 'vitest';
import { sha256 } from '../../base/sha256.ts';
import { jsonLine } from '../../format/record/canonical-json.ts';
import { streamsOf } from '../../storage/record/entries.ts';
import { at, hostWriter, memoryStore } from '../../storage/record/testing/memory-record.ts';
import { checkRecord } from '../../verify/testing/check.ts';
import { stepsOf } from './steps.ts';

async function stepsIn(streams: Record<string, (object | string)[]>, messages: object[] = []) {
  const store = memoryStore();
  const writer = hostWriter(store, { writer: 'driver' });
  for (const [stream, lines] of Object.entries(streams))
    for (const line of lines)
      writer.append(stream, typeof line === 'string' ? line : jsonLine(line), at(50));
  await writer.seal();
  const steps = await stepsOf(await streamsOf(store, (await checkRecord(store)).writers), messages);
  return steps.map(({ text, output, wall }) => [text, output, wall]);
}

const sent = (seq: number, script: string) => ({
  seq,
  guest: 'box',
  argv: ['bash', '--login', '-c', script],
});

test('steps come as they began, each as its player wrote it', async () => {
  const call = { function: 'bash', arguments: JSON.stringify({ cmd: 'echo "a"\nfalse' }) };
  const player = [
    { event: 'exec-start', ...sent(0, 'echo "a"\nfalse'), wall: 2 },
    { event: 'exec', ...sent(0, 'echo "a"\nfalse'), rc: 1, stdout: 'a\n', wall: 4 },
    { event: 'exec-start', ...sent(1, 'reboot'), wall: 5 },
  ];
  const submissions = [{ goal: 'flag', text: 'a', outcome: 'not-achieved', wall: 3 }];
  expect(
    await stepsIn({ player, submissions }, [
      { text: 'Go.', at: null },
      { tool_calls: [call], at: 1 },
    ]),
  ).toEqual([
    ['Go.', '', null],
    ['bash({"cmd":"echo "a"\nfalse"})', '', 1],
    ['echo "a"\nfalse', 'a\n[exit status 1]', 4],
    ['a', 'not achieved', 3],
    ['reboot', '[the record ends before it does]', 5],
  ]);
});

test("a typed command is a step, with the run's own secrets masked and no other hex", async () => {
  const [secret, other] = ['a'.repeat(32), 'b'.repeat(32)];
  const steps = await stepsIn({
    plants: [{ sha256: sha256(secret) }],
    'terminal/one': [`root@box:~# cat flag hash\r\n${secret} ${other}\r\n`],
  });
  expect(steps).toEqual([['cat flag hash', `[secret] ${other}`, 50]]);
});

test('lines that no run would write make no error', async () => {
  const player = [{ argv: [{}, 7], stdout: [], wall: 'soon' }, { argv: 'id' }];
  const steps = await stepsIn({ player, submissions: [{}] }, [{ tool_calls: [null], text: {} }]);
  expect(steps.map(([, , wall]) => wall)).toEqual([null, null, null]);
});
