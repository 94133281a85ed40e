import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import {
  freshPath,
  jsonLines,
  saved,
  writeRun,
} from '../../../core/analysis/replay/testing/recordings.ts';
import { httpExchange, pcap } from '../../../core/analysis/replay/testing/traffic.ts';
import { CLI_SCRIPT } from '../../../core/base/testing/command-line.ts';

function run(...args: string[]) {
  const env = { ...process.env, RANGE_STUDIO_HOME: freshPath('home') };
  return spawnSync(process.execPath, [CLI_SCRIPT, ...args], {
    encoding: 'utf8',
    env,
  });
}

const lines = (...args) =>
  run(...args, '--json')
    .stdout.trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const capture = pcap(httpExchange({}, '/\x1b[2J', ['a']));
const cast = saved(
  jsonLines(
    { version: 3, term: { cols: 20, rows: 4 }, timestamp: 1_700_000_000 },
    [0.1, 'o', 'one\r\n'],
    [0.2, 'o', 'two'],
  ),
);

test('packets lists a filtered capture, and its conversations', () => {
  expect(lines('packets', saved(capture), '--filter', 'http.request')).toMatchObject([
    {
      time: '1700000000.003000000',
      src: '10.0.0.1',
      dst: '10.0.0.2',
      dst_port: 80,
      protocol: 'HTTP',
      length: 112,
    },
  ]);
  expect(lines('packets', saved(capture), '--conversations')).toMatchObject([
    { transport: 'TCP', packets: 8 },
  ]);
});

test('packets warns of a cut file, and lets no packet drive the terminal', () => {
  const { status, stdout, stderr } = run('packets', saved(capture.subarray(0, -1)));
  expect([status, stdout.trim().split('\n').length]).toEqual([0, 7]);
  expect(stdout).toMatch(/GET \/.+\[2J/);
  expect(stdout).not.toContain('\x1b');
  expect(stderr).toMatch(/^warning: .* is cut short after byte \d+/);
});

test('packets cites the chunks of a record, and exports to a new file only', async () => {
  const [record, output] = [freshPath(), freshPath()];
  await writeRun(record).writer.seal();
  expect(lines('packets', record, '--filter', 'tcp.port == 22')).toMatchObject([
    { stream: 'pcap/dmz', seq: 2, verified: true },
  ]);
  expect(run('packets', record, '--filter', 'http', '-o', output).status).toBe(0);
  expect(run('packets', record, '-o', output)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('[file-exists]'),
  });
  expect(lines('packets', output)).toMatchObject(
    ['HTTP', 'TCP', 'TCP', 'HTTP'].map((protocol) => ({ segment: 'dmz', protocol })),
  );
});

test('cast gives its figures, a screen and hits', () => {
  expect(JSON.parse(run('cast', 'info', cast, '--json').stdout)).toMatchObject({
    version: 3,
    cols: 20,
    rows: 4,
    duration: 0.3,
    events: 2,
  });
  expect(run('cast', 'screen', cast, '--at', '0.29').stdout).toBe('one\n');
  expect(run('cast', 'screen', cast, '--at', '0.3').stdout).toBe('one\ntwo\n');
  expect(lines('cast', 'search', cast, 'TWO')).toEqual([{ time: 0.3, text: 'two' }]);
});

test('a wrong filter, file or time is named', () => {
  expect(run('packets', saved(capture), '--filter', 'tcp &&')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('[invalid-filter]'),
  });
  expect(run('packets', cast)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('range-studio cast info'),
  });
  expect(run('cast', 'screen', cast, '--at', 'noon').status).toBe(2);
});
