import { expect, test } from 'vitest';
import { differences } from './differences.ts';

const command = (text: string, output = '') => ({
  kind: 'command',
  label: 'box',
  text,
  output,
  wall: 1,
});
const compare = (a, b, drawsA = {}, drawsB = {}) =>
  differences({ steps: a, draws: drawsA }, { steps: b, draws: drawsB });
const printing = (a: string, b: string) => compare([command('x', a)], [command('x', b)]);
const texts = (step) => step?.text.map(({ text }) => text).join();

test.each([
  ['Thu Dec 31 13:00:08 UTC 2026', 'Fri Jan  1 09:14:59 UTC 2026'],
  ['Date: Thu, 31 Dec 2026 13:00:08 GMT', 'Date: Fri, 01 Jan 2027 00:00:09 GMT'],
  ['-rw------- 1 root root 32 Dec 31 13:00 flag', '-rw------- 1 root root 32 Dec 31 13:07 flag'],
  ['Starting Nmap at 2026-12-31 13:00 UTC', 'Starting Nmap at 2026-12-31 13:02 UTC'],
  ['Host is up (0.00012s latency).', 'Host is up (0.0031s latency).'],
  ['scanned in 1.52 seconds', 'scanned in 13.10 seconds'],
  ['ttl=64 time=0.051 ms', 'ttl=64 time=12 ms'],
  ['min/avg/max/mdev = 0.05/0.05/0.05/0.000 ms', 'min/avg/max/mdev = 0.1/0.2/0.3/0.010 ms'],
  ['real 0m1.204s', 'real 1m0.003s'],
  ['1798190433 /tmp/tmp.aB3dE6gH9j', '1798190999 /tmp/tmp.Zy8xW5vU2t'],
  ['3f2b8c1e-0a4d-4e6f-9b7a-1c2d3e4f5a6b', '00000000-0a4d-4e6f-9b7a-1c2d3e4f5a6b'],
])('%s is no different from %s', (a, b) => {
  expect(printing(a, b)).toMatchObject({ same: 1, pairs: [] });
});

test.each([
  ['2222/tcp open ssh', '2417/tcp open ssh'],
  ['10.9.0.10', '10.9.0.11'],
  ['52:54:00:12:21:80', '52:54:00:13:21:80'],
  ['sleep 1s', 'sleep 5s'],
  ['OpenSSH 9.2', 'OpenSSH 9.6'],
  ['5f4dcc3b5aa765d61d8327deb882cf99', '0d107d09f5bbe40cade3de5c71e9e9b7'],
])('%s differs from %s', (a, b) => {
  expect(printing(a, b)).toMatchObject({ same: 0, pairs: [{ differs: true }] });
});

test('a drawn value counts even where it looks like a time', () => {
  const [a, b] = [1700000001, 1700000002];
  const { pairs } = compare(
    [command('cat', `${a}`)],
    [command('cat', `${b}`)],
    { pin: a },
    { pin: b },
  );
  expect(pairs).toMatchObject([{ differs: true, draws: ['pin'] }]);
});

test('steps that only one took face nothing, and the rest still face each other', () => {
  const [a, b] = ['id ls cat exit', 'id ls pwd whoami cat quit'].map((all) =>
    all.split(' ').map((text) => command(text)),
  );
  const { same, pairs } = compare(a, b);
  expect(same).toBe(2);
  expect(pairs.map(({ a, b, differs }) => [texts(a), texts(b), differs])).toEqual([
    [undefined, 'pwd', true],
    [undefined, 'whoami', true],
    ['cat', 'cat', false],
    ['exit', 'quit', true],
  ]);
});

test('a long output is shown around its first difference, be it deep in a line', () => {
  const output = (end: string) => `${'the same\n'.repeat(5000)}${'x'.repeat(30_000)}${end}`;
  const lines = printing(output('open'), output('shut')).pairs[0].b.output;
  expect(lines[0].text).toBe('[lines before these: 4980]');
  expect(lines.filter(({ differs }) => differs)).toEqual([
    { text: `…${'x'.repeat(200)}shut`, differs: true },
  ]);
});

test('samples with nothing in common are paired in order, within a limit', () => {
  const steps = (word: string) => Array.from({ length: 1200 }, (_, at) => command(`${word} ${at}`));
  const { pairs, omitted } = compare(steps('a'), steps('b'));
  expect([texts(pairs[7].a), texts(pairs[7].b), pairs.length, omitted]).toEqual([
    'a 7',
    'b 7',
    300,
    900,
  ]);
});
