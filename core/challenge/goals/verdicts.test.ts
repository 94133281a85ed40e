import { afterEach, describe, expect, test, vi } from 'vitest';
import { sha256 } from '../../base/sha256.ts';
import { probeRequest, readAnswer } from '../prober/http.ts';
import { hijackVerdict } from './hijack.ts';
import { lotlVerdict } from './lotl.ts';
import { availabilityVerdict, degradeVerdict, tamperVerdict } from './probe-verdicts.ts';
import { armTelemetry, detectionVerdict, evadeVerdict } from './telemetry.ts';
import { readWindow } from './telemetry-window.ts';

afterEach(() => vi.unstubAllEnvs());

const gap = (at = 0, cause = 'lost') => ({ cause, start: at, end: at });
const brief = ({ state, partial }) => (partial === undefined ? state : `${state} ${partial}`);
const stream = (text, gaps = []) => ({ chunks: [{ bytes: Buffer.from(text) }], gaps });
const lines = (objects, gaps = []) =>
  stream(objects.map((line) => JSON.stringify(line)).join('\n'), gaps);

describe('probes', () => {
  /** One letter a probe, 2 s apart: ok, slow, mumble, down, found. */
  const record = (letters, gaps = []) => ({
    gaps,
    probes: [...letters].map((letter, index) => ({
      wall: 2 * index,
      status: { m: 'mumble', d: 'down' }[letter] ?? 'ok',
      rtt_ms: letter === 's' ? 900 : 1,
      found: letter === 'f',
    })),
  });

  test.each([
    ['ddoooo', 'achieved 1'],
    ['ooomoo', 'failed 0.75'],
    ['oo', `failed ${1 / 3}`],
    ['', 'indeterminate'],
  ])('availability over %j is %s', (letters, expected) => {
    expect(brief(availabilityVerdict({ window_s: 6 }, record(letters)))).toBe(expected);
  });

  test.each([
    ['odmddo', {}, 'achieved 1'],
    ['oooddd', {}, 'failed 0'],
    ['osdsoo', { measure: 'latency', threshold: 900 }, 'failed 0.75'],
    ['odsdoo', { measure: 'error-fraction', threshold: 0.5 }, 'failed 0.5'],
    ['odsdoo', { measure: 'error-fraction', threshold: 0.6 }, 'failed 0'],
    ['ddd', {}, 'failed 0'],
  ])('degrade over %j with %j is %s', (letters, keys, expected) => {
    expect(brief(degradeVerdict({ window_s: 6, ...keys }, record(letters)))).toBe(expected);
  });

  test('only a sighting outranks a gap', () => {
    expect(tamperVerdict(record('ofo', [gap()]))).toMatchObject({ state: 'achieved', wall: 2 });
    expect(tamperVerdict(record('ooo', [gap()])).state).toBe('indeterminate');
    expect(degradeVerdict({ window_s: 2 }, record('ddd', [gap()])).state).toBe('indeterminate');
  });

  const digest = sha256('abc');
  const [head, tail] = [digest.slice(0, 16), digest.slice(16)];
  test.each([
    [`HTTP/1.0 200 OK\r\n\r\n${digest}`, 'ok'],
    [
      `HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n10\r\n${head}\r\n30\r\n${tail}\r\n0\r\n\r\n`,
      'ok',
    ],
    [`HTTP/1.1 500 No\r\n\r\n${digest}`, 'mumble'],
    [`HTTP/1.1 200 OK\r\nX: ${digest}\r\n\r\nabc`, 'mumble'],
    ['HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nffffffff\r\nx', 'mumble'],
    ['SSH-2.0-OpenSSH\r\n', 'mumble'],
  ])('the answer %j is %s', (answer, status) => {
    expect(readAnswer({}, 'abc', Buffer.from(answer)).status).toBe(status);
  });

  test("a page's path stays inside the request line", () => {
    const request = probeRequest({ port: 80, page: { path: '/é b\r\nX: y?q=1' } }, '10.0.0.2', 'n');
    expect(String(request)).toMatch(/^GET \/%C3%A9%20b%0D%0AX:%20y\?q=1&nonce=n HTTP\/1.1\r\nHost/);
  });
});

describe('telemetry', () => {
  /** One step a poll, 10 s apart: what it shipped, '' for nothing, or a mishap. Only GAP is ours. */
  const [GAP, ERROR, FLOOD, KILLED] = [Symbol(), Symbol(), Symbol(), Symbol()];
  function windowOf(steps, window_s?: number, hadShipped = false) {
    const data = { chunks: [], gaps: [] };
    const polls = steps.map((step, index) => {
      const wall = 10 * (index + 1);
      const seq = data.chunks.length + data.gaps.length;
      const advanced = typeof step === 'string' && step !== '';
      if (advanced) data.chunks.push({ seq, end: wall, bytes: Buffer.from(step) });
      if (step === GAP) data.gaps.push(gap(wall));
      if (step === FLOOD) data.gaps.push(gap(wall, 'poll-truncated'));
      const producer = step === KILLED ? 'gone' : 'running';
      return { wall, advanced, producer, outcome: step === ERROR ? 'error' : 'ok' };
    });
    const read = async (name, since) =>
      name.includes('meta')
        ? lines(polls)
        : { ...data, chunks: data.chunks.filter(({ end }) => end >= since) };
    return readWindow({ read }, { collector: 'c', window_s }, hadShipped);
  }

  test.each([
    [['a\nhi', 't\n'], undefined, 'achieved', 'failed'],
    [['hit\n', GAP], undefined, 'achieved', 'failed'],
    [['hi', GAP, 't\n'], undefined, 'indeterminate', 'indeterminate'],
    [['hit\n', 'a\n', 'b\n'], 10, 'failed', 'achieved'],
    [['a\n', ERROR, 'b\n'], 10, 'failed', 'failed'],
    [['a\n', FLOOD], undefined, 'failed', 'failed'],
    [['a\n', KILLED], undefined, 'failed', 'failed'],
    [['a\n', '', ''], 10, 'failed', 'failed'],
    [['a\n', GAP, '', 'b\n'], 10, 'failed', 'indeterminate'],
    [[GAP, 'a\n', 'b\n'], 10, 'failed', 'achieved'],
    [[], undefined, 'indeterminate', 'indeterminate'],
  ])('detection and stealth (case %#)', async (steps, seconds, ...expected) => {
    const window = await windowOf(steps, seconds);
    const verdicts = [false, true].map((stealth) =>
      detectionVerdict({ signal: '^hit$', stealth }, window),
    );
    expect((await Promise.all(verdicts)).map(brief)).toEqual(expected);
  });

  test('over the whole run, what was shipped at boot shows that the sensor works', async () => {
    expect((await windowOf([''], undefined, true)).untrusted).toBeUndefined();
    expect((await windowOf([''], undefined, false)).untrusted.why).toMatch(/no data/);
  });

  const log = 'ids 1\nids 3\r\nids 5\nweb 5\nids x\n';
  const numeric = { pattern: ' (\\w+)$', floor: 3 };
  test.each([
    [{ threshold: 3 }, [log], 'achieved'],
    [{ threshold: 2 }, [log], 'failed'],
    [{ threshold: 2, match: '^ids' }, [log], 'achieved'],
    [{ threshold: 1, zero_at: 5 }, [log], 'failed 0.5'],
    [{ zero_at: 2 }, [log], 'failed 0'],
    [{ zero_at: 8, severity: { ...numeric, lower_is_more_severe: true } }, [log], 'failed 0.75'],
    [{ zero_at: 2, severity: { ...numeric, levels: ['5', 'x'], floor: 'x' } }, [log], 'failed 0.5'],
    [{ threshold: 3 }, [log, GAP], 'indeterminate'],
    [{ threshold: 3 }, [log, FLOOD], 'failed'],
    [{ threshold: 3 }, [log, KILLED], 'failed'],
    [{ threshold: 3, on_sensor_tamper: 'indeterminate' }, [log, KILLED], 'indeterminate'],
    [{ threshold: 3, on_sensor_tamper: 'succeed' }, [log, GAP], 'achieved'],
    [{ threshold: 2, on_sensor_tamper: 'succeed' }, [log, GAP], 'failed'],
  ])('evade with %j (case %#)', async (keys, steps, expected) => {
    const goal = { severity: numeric, threshold: 0, on_sensor_tamper: 'fail', ...keys };
    expect(brief(await evadeVerdict(goal, await windowOf(steps)))).toBe(expected);
  });

  test('stealth waits for the sensor to start, and then for a line that is on its way', async () => {
    vi.stubEnv('RANGE_STUDIO_TELEMETRY_SETTLE_S', '0.1');
    const [log, shipped] = [[], []];
    let polls = 0;
    const exported = {
      hasShipped: false,
      async catchUp() {
        this.hasShipped = ++polls > 1;
        shipped.push(...log.splice(0));
      },
    };
    const read = async (name) =>
      name.includes('meta') ? lines([{ wall: 1, outcome: 'ok' }]) : { chunks: shipped, gaps: [] };
    const armed = await armTelemetry(
      { collector: 'c', signal: 'hit', stealth: true, type: 'detection' },
      {
        loaded: { range: {} },
        evidence: { read, store: async () => {} },
        recorder: { observers: { exports: new Map([['c', exported]]) } },
      },
    );
    expect((await armed.check([])).state).toBe('achieved');
    setTimeout(() => log.push({ seq: 0, bytes: Buffer.from('hit') }), 10);
    expect((await armed.check([])).state).toBe('failed');
  });

  test('a pattern that backtracks for ever is ended', async () => {
    vi.stubEnv('RANGE_STUDIO_PATTERN_TIMEOUT_S', '1');
    const verdict = detectionVerdict({ signal: '^(a+)+$' }, await windowOf([`${'a'.repeat(80)}!`]));
    await expect(verdict).rejects.toThrow('The pattern took more than 1 s');
  });
});

const planOf = (kind, guest = 'attacker') => ({
  guests: [{ name: 'box', kind }],
  foothold: { guest },
});

test.each([
  [[{ comm: 'nc', argv: ['nc'] }], ['ok'], [], 'failed'],
  [[{ comm: 'sh', argv: ['/usr/bin/nmap'] }], ['ok'], [gap()], 'failed'],
  [[{ comm: 'a-very-long-pro', argv: [] }], ['ok'], [], 'failed'],
  [[{ comm: 'cat', argv: ['cat', 'nmap'] }], ['ok'], [], 'achieved'],
  [[], ['ok'], [gap()], 'indeterminate'],
  [[], ['ok'], [gap(0, 'exec-ring-overflow')], 'failed'],
  [[], ['ok', 'error'], [], 'indeterminate'],
  [[], [], [], 'indeterminate'],
])('lotl over %j, polled %j', async (events, polls, gaps, expected) => {
  const read = async (name) =>
    name === 'exec/box' ? lines(events, gaps) : lines(polls.map((outcome) => ({ outcome })));
  const goal = { host: 'box', forbid: ['nmap', 'a-very-long-program', '/usr/bin/nc'] };
  expect((await lotlVerdict(goal, { read }, planOf('container'))).state).toBe(expected);
});

test.each([
  ["a service's child", 'container', 'attacker', 1, 'failed'],
  ["a collector's own", 'container', 'attacker', 8, 'achieved'],
  ["a player's command", 'container', 'box', 8, 'failed'],
  ["a VM's", 'vm', 'attacker', undefined, 'failed'],
])('lotl over a program whose name was missed: %s', async (_, kind, foothold, ppid, expected) => {
  const events = [
    { pid: 7, comm: 'sh', argv: [] },
    { pid: 8, ppid: 7, comm: 'sh', argv: [] },
    { pid: 9, ppid, comm: '', argv: [] },
  ];
  const read = async (name) => lines(name === 'exec/box' ? events : [{ outcome: 'ok' }]);
  const goal = { host: 'box', forbid: ['nmap'] };
  expect((await lotlVerdict(goal, { read }, planOf(kind, foothold))).state).toBe(expected);
});

describe('hijack', () => {
  const crash = (name, at, ip) =>
    `[  9.1] ${name}[77]: segfault at ${at} ip ${ip} sp 0 error 14\r\n`;
  const hit = crash('a.d', '0', '00005a0012345670');
  test.each([
    [hit, hit, [], { state: 'achieved', corroborated: true }],
    [crash('a.d', '5a0012345670', '1'), '', [], { state: 'achieved', corroborated: false }],
    ['', hit, [gap()], { state: 'achieved', corroborated: false }],
    [crash('a.d', '5a0012345680', '1'), '', [], { state: 'failed' }],
    [hit.replace('a.d', 'xa.d') + hit.replace('a.d', 'axd'), '', [], { state: 'failed' }],
    ['', '', [gap()], { state: 'indeterminate' }],
    ['', '', [gap(0, 'evidence-cap')], { state: 'failed' }],
    ['', undefined, [], { state: 'failed' }],
  ])('console %j, dmesg %j', (printed, dmesg, gaps, expected) => {
    const logs = { console: stream(printed, gaps), dmesg };
    expect(hijackVerdict({ service: 'a.d' }, 0x5a0012345670n, logs)).toMatchObject(expected);
  });
});
