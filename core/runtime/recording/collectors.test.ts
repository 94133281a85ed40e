import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
  appendFileSync,
  closeSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { sha256 } from '../../base/sha256.ts';
import { hostWriter, memoryStore } from '../../storage/record/testing/memory-record.ts';
import { checkRecord } from '../../verify/testing/check.ts';
import { CastFile } from './cast-file.ts';
import { ExecLog } from './exec-log.ts';
import { TelemetryExport } from './telemetry.ts';
import { readerFor } from './telemetry-readers.ts';

const scratch = mkdtempSync(join(tmpdir(), 'collectors-'));
afterAll(() => rmSync(scratch, { recursive: true }));

/** This machine's shell, standing in for a guest's. */
const local = {
  script: (text, ...args) => ['sh', '-c', text, '-', ...args],
  async run([program, ...args], _, onOutput) {
    const { stdout, stderr, status } = spawnSync(program, args);
    onOutput('stdout', stdout);
    onOutput('stderr', stderr);
    return { rc: status ?? 1, timedOut: false };
  },
};
const collector = (source) => ({
  name: 'app',
  guest: 'box',
  poll_s: 0.001,
  max_poll_bytes: 4096,
  source,
});

function reader(source) {
  const read = readerFor(local, collector(source));
  return async () => {
    const { bytes, fields, gap } = await read();
    return [bytes.toString('latin1').slice(0, 20), fields.outcome, fields.watermark, gap].join('|');
  };
}

async function gapsAfter(write: (writer) => unknown) {
  const store = memoryStore();
  const writer = hostWriter(store);
  await write(writer);
  await writer.seal();
  return (await checkRecord(store)).writers[0]?.report.gaps;
}

test('a file is followed by its watermark, and each way of losing it is a gap', async () => {
  const path = join(scratch, "it's $(a).log");
  const poll = reader({ kind: 'file', path });
  expect(await poll()).toBe('|absent|0|');
  writeFileSync(path, Buffer.from('a\xff\n', 'latin1'));
  expect([await poll(), await poll()]).toEqual(['a\xff\n|ok|3|', '|quiet|3|']);
  writeFileSync(path, 'bcd\n');
  expect([await poll(), await poll()]).toEqual(['|quiet|0|watermark-regression', 'bcd\n|ok|4|']);
  appendFileSync(path, 'x'.repeat(5000));
  expect(await poll()).toBe(`${'x'.repeat(20)}|capped|5004|poll-truncated`);
  appendFileSync(path, 'e');
  expect(await poll()).toBe('e|ok|5005|');
  rmSync(path);
  expect(await poll()).toBe('|absent|0|watermark-regression');
});

test("a command's cursor stays one argument, and its line is not shipped", async () => {
  const path = join(scratch, 'output');
  const command = ['sh', '-c', `printf %s "$1" >${path}.cursor; cat ${path}`, '-', '{cursor}'];
  const poll = reader({
    kind: 'command',
    bootstrap: ['cat', path],
    command,
    cursor_pattern: '^cursor: (.+)$',
  });
  const after = (output: string) => {
    writeFileSync(path, output);
    return poll();
  };
  expect(await after('')).toBe('|cursor-missing||');
  expect(await after('cursor: $& ; b\n')).toBe('|quiet|$& ; b|');
  expect(await after('one\ncursor: 2\n')).toBe('one\n|ok|2|');
  expect(readFileSync(`${path}.cursor`, 'utf8')).toBe('$& ; b');
  expect(await after('two\n')).toBe('two\n|cursor-missing|2|');
  expect(await after(`${'y'.repeat(9000)}\ncursor: 3\n`)).toBe(
    `${'y'.repeat(20)}|truncated|3|poll-truncated`,
  );
  rmSync(path);
  await expect(poll()).rejects.toThrow(/exit status 1/);
});

test('a poll that is late or has to be repeated loses nothing of a file, and leaves no gap', async () => {
  const path = join(scratch, 'late.log');
  writeFileSync(path, 'x'.repeat(10_000));
  const store = memoryStore();
  const writer = hostWriter(store);
  const failures = [true];
  const busy = {
    ...local,
    run: (argv, options, onOutput) =>
      failures.pop() ? Promise.resolve({ timedOut: true }) : local.run(argv, options, onOutput),
  };
  const source = collector({ kind: 'file', path });
  const exported = new TelemetryExport(writer, source, readerFor(busy, source));
  const created = performance.now();
  await expect.poll(() => performance.now() - created).toBeGreaterThan(3000 * source.poll_s);
  await exported.catchUp();
  const shipped = async () => {
    await writer.checkpoint();
    return (await checkRecord(store)).writers[0]?.report.streams['telemetry/app'];
  };
  expect(await shipped()).toMatchObject({ size: 10_000, gaps: 0 });
  failures.push(true, true);
  await exported.catchUp();
  expect(await shipped()).toMatchObject({ size: 10_000, gaps: 1 });
});

test.runIf(process.platform === 'linux')(
  'a log whose producer is stopped or gone is told from a quiet one',
  async () => {
    const path = join(scratch, 'held.log');
    const read = readerFor(local, collector({ kind: 'file', path }));
    const producer = async () => (await read()).fields.producer;
    const holder = (flags: string) => {
      const file = openSync(path, flags);
      const child = spawn('sleep', ['600'], { stdio: [file, 'ignore', 'ignore'] });
      closeSync(file);
      onTestFinished(() => void child.kill('SIGKILL'));
      return child;
    };
    writeFileSync(path, '');
    holder('r');
    expect([await producer(), await producer()]).toEqual([undefined, undefined]);
    const writer = holder('a');
    expect([await producer(), await producer()]).toEqual([undefined, 'running']);
    writer.kill('SIGSTOP');
    await expect.poll(producer).toBe('stopped');
    writer.kill('SIGCONT');
    await expect.poll(producer).toBe('running');
    appendFileSync(path, 'last words');
    writer.kill();
    await once(writer, 'exit');
    expect([await producer(), await producer()]).toEqual(['gone', 'gone']);
    appendFileSync(path, 'from one that opens it for each line');
    expect(await producer()).toBeUndefined();
  },
);

test('a run of failed polls is one gap', async () => {
  const end = new AbortController();
  const outcomes = [true, false, false, false, true, false];
  const read = async () => {
    if (outcomes.length === 2) end.abort();
    if (!outcomes.shift()) throw new Error('unreachable');
    return { bytes: Buffer.alloc(0), fields: { outcome: 'quiet', watermark: 0, advanced: false } };
  };
  const gaps = await gapsAfter((writer) =>
    new TelemetryExport(writer, collector({}), read).run(end.signal),
  );
  expect(gaps).toMatchObject([{ cause: 'poll-failed' }, { cause: 'poll-failed' }]);
});

test('a backlog of programs is shipped whole, and those that the kernel lost are counted in a gap', async () => {
  const gaps = await gapsAfter((writer) => {
    const log = new ExecLog(writer, 'box');
    for (let pid = 0; pid < 20_000; pid++)
      log.add({ pid, ts_ms: 0, comm: Buffer.from('true'), cmdline: Buffer.from('true\0') });
    log.lose('exec-ring-overflow', 2);
    log.lose('exec-ring-overflow', 3);
    log.add({ pid: 1, ts_ms: 0, comm: Buffer.from('brief'), cmdline: Buffer.alloc(0) });
    log.poll(0);
  });
  expect(gaps).toMatchObject([
    { stream: 'exec/box', cause: 'exec-ring-overflow', dropped: 5 },
    { cause: 'exec-argv-unread' },
  ]);
});

test('a cast over its cap keeps whole lines from its end, after a marker', async () => {
  const folder = mkdtempSync(join(scratch, 'record-'));
  const cast = new CastFile(folder, '../Web 1', { cols: 80, rows: 24 });
  for (let line = 0; line < 100; line++) cast.add('o', `é ${line}`);
  const { file, sha256: digest } = await cast.close(100);
  expect(readdirSync(folder)).toEqual([file]);
  const text = readFileSync(join(folder, file), 'utf8');
  const [header, marker, ...events] = text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect([header.version, marker[1], events.at(-1)[2], digest]).toEqual([
    2,
    'm',
    'é 99',
    sha256(text),
  ]);
  expect(events.length).toBeLessThan(8);
});

test('a cursor pattern that backtracks for ever fails its poll', async () => {
  const bootstrap = ['echo', `${'a'.repeat(80)}!`];
  const poll = reader({ kind: 'command', bootstrap, cursor_pattern: '^((?:a+)+)$' });
  await expect(poll()).rejects.toThrow('cursor_pattern took more than');
});
