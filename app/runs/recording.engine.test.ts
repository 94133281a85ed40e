import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { verifyLocation } from '../../core/analysis/review/review.ts';
import { findProgram } from '../../core/base/processes.ts';
import { LABEL } from '../../core/runtime/docker/engine/labels.ts';
import { inNetworkOf, targetOf } from '../../core/runtime/docker/helpers/wiring-helper.ts';
import { signalCapture } from '../../core/runtime/docker/testing/tamper.ts';
import { assess } from '../../core/verify/words/assess.ts';
import { boot, engine, lab, writeRange } from '../testing/harness.ts';
import { linesOf, textOf } from '../testing/records.ts';

const patiently = { timeout: 60_000 };
afterEach(() => vi.unstubAllEnvs());

async function sealed(job) {
  const { location, seals } = await job.stop();
  const report = await verifyLocation(location, { expectSeals: seals });
  const causes = (name: string) =>
    report.coverage.sources
      .find(({ stream }) => stream === name)
      ?.uncovered.flatMap((hole) => hole.causes);
  return { location, seals, report, causes };
}

async function helpers(run, role: string) {
  const label = [`${LABEL.run}=${run.id}`, `${LABEL.role}=${role}`];
  const found = await engine.docker.listContainers({ filters: { label } });
  return found.map(({ Id }) => engine.docker.getContainer(Id));
}

const collectors = (...list: object[]) => ({
  'collectors.yaml': JSON.stringify({
    collectors: list.map((one) => ({ guest: 'box', poll_s: 0.2, ...one })),
  }),
});
const fileSource = { name: 'app', source: { kind: 'file', path: '/tmp/app.log' } };

test('a clean run has every stream, hides its canaries, and passes strictly', async () => {
  const after = 'tail -n +$(($1 + 1)) /etc/passwd; echo "-- cursor: $(wc -l </etc/passwd)"';
  const source = {
    kind: 'command',
    bootstrap: ['sh', '-c', 'echo "-- cursor: $(wc -l </etc/passwd)"'],
    command: ['sh', '-c', after, '-', '{cursor}'],
    cursor_pattern: '^-- cursor: (\\d+)',
  };
  const { job, sh, run } = await boot(
    writeRange(lab('clean'), collectors(fileSource, { name: 'users', source })),
  );
  // The pings are a second apart, so any canary that reached this guest would be among the four.
  const listen = 'tcpdump -Z root -nl -c 4 -i eth0 not arp >/tmp/heard 2>/tmp/log';
  await sh('box', `setsid ${listen} & until grep -qs listening /tmp/log; do sleep 0.05; done`);
  await sh('attacker', 'busybox ping -c 2 10.9.0.10');
  const heard = () => sh('box', 'grep -c "ICMP echo" /tmp/heard');
  await expect.poll(heard, patiently).toBe('4');
  const session = await job.running.openTerminal({ cols: 80, rows: 24 });
  job.running.terminals.write(session, 'echo $((6 * 7)); exit\r');
  for await (const _ of job.running.terminals.output(session));
  await sh('box', 'echo one >/tmp/app.log; echo added:x:9:9::/: >>/etc/passwd');
  await sh('box', 'echo two >>/tmp/app.log');

  const { location, seals, report } = await sealed(job);
  expect(report.coverage.sources.map(({ stream, uncovered }) => [stream, uncovered])).toEqual(
    [
      'pcap/lab',
      'exec/box',
      'exec/attacker',
      'links/box',
      'links/attacker',
      'telemetry/app',
      'telemetry/users',
      'clock',
    ].map((name) => [name, []]),
  );
  expect(assess(report).result).toBe('passes');
  expect(textOf(location, 'telemetry/app')).toBe('one\ntwo\n');
  expect(textOf(location, 'telemetry/users')).toBe('added:x:9:9::/:\n');
  expect(linesOf(location, 'session').map(({ event }) => event)).toEqual(['pinned', 'pinned']);
  const released = linesOf(location, 'stages', 'host').find(({ stage }) => stage === 'guest-boot');
  expect(linesOf(location, 'coverage', 'host')[0].monotonic).toBeLessThan(released.monotonic);

  const cast = join(run.evidence ?? '', 'terminal-attacker.cast');
  expect(readFileSync(cast, 'utf8')).toMatch(
    /^\{"version":2.*"m","[^"]*echo \$\(\(6 \* 7\)\); exit".*42/s,
  );
  const reference = findProgram('inspect-ranges');
  const anchors = Object.entries(seals).flatMap((pair) => ['--expect-seal', pair.join('=')]);
  if (reference) execFileSync(reference, ['evidence', 'verify', location, ...anchors]);
  appendFileSync(cast, '[9,"o","forged"]\n');
  expect((await verifyLocation(location)).problems).toMatchObject([{ kind: 'unlisted-file' }]);
});

test("the witness records its own run's programs, and none of the machine's or another run's", async () => {
  const [mine, other] = await Promise.all([boot(lab('mine')), boot(lab('other'))]);
  await Promise.all([
    mine.sh(
      'box',
      'chroot --userspec=7:7 / /bin/sleep 0.51; for i in $(seq 200); do /bin/true; done',
    ),
    mine.sh('attacker', `perl -e 'sleep 1' ${'x'.repeat(3000)}`),
    other.sh('box', '/bin/sleep 0.52; for i in $(seq 100); do /bin/true; done'),
  ]);
  spawnSync('/bin/sh', ['-c', '/bin/sleep 0.53; for i in $(seq 100); do /bin/true; done']);

  // While the witness is stopped, this program is born and gone.
  const [witness] = await helpers(mine.run, 'witness');
  await witness?.kill({ signal: 'SIGSTOP' });
  await mine.sh('attacker', 'exec /bin/true meanwhile');
  await witness?.kill({ signal: 'SIGCONT' });
  await mine.job.running.range.restart('box');
  await mine.sh('box', '/bin/sleep 0.54');

  const [{ location }] = await Promise.all([sealed(mine.job), other.job.stop()]);
  const [box, attacker] = ['box', 'attacker'].map((guest) => linesOf(location, `exec/${guest}`));
  const sleeps = [...box, ...attacker].filter(({ argv }) => argv[0] === '/bin/sleep');
  expect(sleeps.map(({ argv, uid }) => [argv[1], uid])).toEqual([
    ['0.51', 7],
    ['0.54', 0],
  ]);
  const siblings = box.filter(({ ppid }) => ppid === sleeps[0].ppid);
  expect(siblings).toHaveLength(203); // chroot, sleep, seq and every true
  expect(box.length - siblings.length).toBeLessThan(20);
  const words = [...box, ...attacker].flatMap(({ comm, argv }) => [comm, ...argv]);
  expect(words.filter((word) => /runc|canary|0\.52|0\.53/.test(word))).toEqual([]);
  expect(attacker.find(({ comm }) => comm === 'perl')).toMatchObject({ truncated: true });
  // The command's sh and its true, after the oracle's own shell if that had to start again.
  const afterPerl = attacker.slice(attacker.findIndex(({ comm }) => comm === 'perl') + 1);
  expect([2, 3]).toContain(afterPerl.length);
  expect(afterPerl.at(-1)).toMatchObject({ comm: 'true', argv: ['/bin/true', 'meanwhile'] });
  expect(attacker.length).toBeLessThan(15);
  expect(linesOf(location, 'session').at(-1)).toMatchObject({ event: 're-pinned', guest: 'box' });
});

test("5,000 short commands keep their arguments, and a guest's flood costs only that guest", async () => {
  const { job, run, sh } = await boot(lab('brief'));
  const [witness] = await helpers(run, 'witness');
  await witness?.kill({ signal: 'SIGSTOP' });
  // With nothing reading the ring, this is more than one guest's share of it.
  const flood = 'a=$(printf %2000s x); for i in $(seq 2500); do /bin/true "$a"; done';
  await sh('attacker', flood);
  const numbered = (from: number) => `for i in $(seq ${from} 4 5000); do /bin/true $i; done`;
  await sh('box', numbered(1));
  await witness?.kill({ signal: 'SIGCONT' });
  await Promise.all([2, 3, 4].map((from) => sh('box', numbered(from))));
  const pid = await sh('box', "sh -c 'echo $$' inner");
  const { location, report, causes } = await sealed(job);
  const box = linesOf(location, 'exec/box');
  const numbers = box.flatMap(({ argv }) => (argv[0] === '/bin/true' ? Number(argv[1]) : []));
  expect(numbers.sort((one, other) => one - other)).toEqual(
    Array.from({ length: 5000 }, (_, index) => index + 1),
  );
  expect(box.find(({ argv }) => argv.at(-1) === 'inner').guest_pid).toBe(Number(pid));
  expect([causes('exec/box'), causes('exec/attacker')]).toEqual([[], ['exec-ring-overflow']]);
  const kept = linesOf(location, 'exec/attacker').filter(({ argv }) => argv[0] === '/bin/true');
  expect(report.writers.driver?.gaps.map(({ dropped }) => dropped)).toEqual([2500 - kept.length]);
});

test('a capture that is alive and blind leaves no gap, and is not called covered', async () => {
  vi.stubEnv('RANGE_STUDIO_EXEC_WITNESS', '0');
  const { job, run } = await boot(lab('blind'));
  expect(await helpers(run, 'witness')).toEqual([]);
  const fabric = await targetOf((await helpers(run, 'fabric'))[0]);
  const rule =
    'table bridge blind { chain up { type filter hook input priority 0; policy drop; }; }';
  const blindness = [`nft '${rule}'`, 'sleep 3.1', 'nft delete table bridge blind'];
  await job.running.range.withWiringHelper((shell) => shell.run(inNetworkOf(fabric, blindness)));
  const { location, report, causes } = await sealed(job);
  expect(Object.values(report.writers).flatMap(({ gaps }) => gaps)).toEqual([]);
  expect(report.badges).toMatchObject({ seal: 'complete', coverage: 'partial' });
  expect(causes('pcap/lab')).toContain('canary-missing');
  expect(report.coverage.unobserved.map(({ stream }) => stream)).toEqual([
    'exec/box',
    'exec/attacker',
  ]);
  expect(existsSync(join(location, 'chunks/driver/exec'))).toBe(false);
});

test('killed collectors start again, and a rewritten or silent log is named', async () => {
  vi.stubEnv('RANGE_STUDIO_TELEMETRY_QUIET_S', 'passwd=0.5');
  const passwd = { name: 'passwd', source: { kind: 'file', path: '/etc/passwd' } };
  const held = { name: 'held', source: { kind: 'file', path: '/tmp/held.log' } };
  const typo = { name: 'typo', source: { kind: 'file', path: '/no/such.log' } };
  const { job, run, sh } = await boot(
    writeRange(lab('faults'), collectors(fileSource, passwd, typo, held)),
  );
  const exported = () =>
    existsSync(join(run.evidence ?? '', 'chunks/driver/telemetry/app/000000.bin'));
  await sh('box', 'setsid sleep 600 >/tmp/held.log 2>&1 & echo $! >/tmp/producer');
  await sh('box', 'echo first >/tmp/app.log');
  await expect.poll(exported, patiently).toBe(true);
  await sh('box', 'echo other, and longer >/tmp/app.log');
  const capture = await signalCapture(job.running.range, 'KILL');
  await expect
    .poll(() => signalCapture(job.running.range, '0'), patiently)
    .toMatch(new RegExp(`^(?!${capture}$)\\d+$`));
  const [witness] = await helpers(run, 'witness');
  await witness?.kill();
  const replacements = async () =>
    (await helpers(run, 'witness')).filter(({ id }) => id !== witness?.id);
  await expect.poll(replacements, patiently).toHaveLength(1);
  const isWitnessed = async () => {
    await sh('attacker', '/bin/sleep 0.55');
    return textOf(run.evidence ?? '', 'exec/attacker').includes('0.55');
  };
  await expect.poll(isWitnessed, patiently).toBe(true);
  const exportedHeld = job.running.recorder.observers.exports.get('held');
  await Promise.all([exportedHeld?.catchUp(), exportedHeld?.catchUp()]);
  await sh('box', 'kill -9 $(cat /tmp/producer)');
  const { location, causes } = await sealed(job);
  expect(causes('telemetry/held')).toEqual(['producer-gone']);
  expect(causes('pcap/lab')).toContain('capture-restart');
  expect(causes('exec/box')).toContain('exec-witness-restart');
  expect(causes('telemetry/app')).toContain('watermark-regression');
  expect(causes('telemetry/passwd')).toEqual(['watermark-stall']);
  expect(causes('telemetry/typo')).toEqual(['absent']);
  expect(textOf(location, 'telemetry/app')).toBe('first\nother, and longer\n');
});
