import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import * as fc from 'fast-check';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { verifyLocation } from '../../core/analysis/review/review.ts';
import { runPath } from '../../core/base/state-paths.ts';
import { listLeases } from '../../core/runtime/lease.ts';
import { listRuns } from '../../core/runtime/run-store.ts';
import { keptBinding } from '../../core/storage/record/binding.ts';
import {
  boot,
  cli,
  cliJson,
  home,
  host,
  lab,
  leftovers,
  startCli,
  tiny,
  writeRange,
} from '../testing/harness.ts';
import { framesOf, textOf } from '../testing/records.ts';

const patiently = { timeout: 60_000, interval: 10 };
afterEach(() => vi.unstubAllEnvs());

const flood = (count: number) => `perl -MSocket -e '
  socket(my $udp, PF_INET, SOCK_DGRAM, 0);
  my $to = pack_sockaddr_in(9, inet_aton("10.9.0.10"));
  send($udp, pack("N x1396", $_), 0, $to) for 1 .. ${count}'`;
const isUdp = (frame: Buffer) => frame.readUInt16BE(12) === 0x0800 && frame[23] === 17;

test('an owner killed at any moment leaves a record that verifies once reaped', async () => {
  const path = writeRange(lab('killed'));
  const moments = await fc.sample(fc.nat(250), { seed: 6, numRuns: 2, unbiased: true });
  const phases = [/capture-start/, /guest-boot/, 'running', 'stopping'];
  const sealedRuns: string[] = [];
  for (const moment of moments) {
    const killings = phases.map(async (phase, index) => {
      const project = `killed-${moment}-${index}`;
      const up = startCli(['up', path, '--project', project]);
      await (typeof phase === 'string' ? up.done : up.reaches(phase));
      const lease = (await listLeases()).find((one) => one.project === project);
      const traffic =
        phase === 'running' && cli(['exec', project, 'attacker', '--', 'sh', '-c', flood(20_000)]);
      const down = phase === 'stopping' && cli(['down', project]);
      const status = async () => (await listRuns()).find(({ id }) => id === lease?.id)?.status;
      if (down) await expect.poll(status, patiently).not.toBe('running');
      await delay(moment * (traffic ? 8 : 1));
      spawnSync('kill', ['-9', String(lease?.owner.pid)]);
      await Promise.all([up.done, traffic, down]);
    });
    await Promise.all(killings);
  }
  await cliJson('reaper');
  expect(await leftovers()).toEqual([]);
  for (const { id, evidence } of await listRuns()) {
    const binding = await keptBinding(id);
    // Before the first manifest part there is nothing to seal, and no guest has run.
    if (!binding)
      expect(readFileSync(runPath(id, 'events.jsonl'), 'utf8')).not.toContain('guest-boot');
    else {
      const { ok, badges } = await verifyLocation(evidence ?? '', { expectSeals: binding.seals });
      expect({ ok, ...badges }).toMatchObject({
        ok: true,
        integrity: 'intact',
        anchor: 'anchored',
      });
      if (badges.seal === 'reaped') expect(badges.coverage).not.toBe('full');
      sealedRuns.push(badges.seal);
    }
  }
  expect(sealedRuns.filter((seal) => seal === 'reaped').length).toBeGreaterThanOrEqual(4);
});

test('an owner that stands still for 5 s loses nothing, and what crossed meanwhile is judged', async () => {
  const source = { kind: 'file', path: '/tmp/log' };
  const collectors = JSON.stringify({ collectors: [{ name: 'app', guest: 'attacker', source }] });
  const range = lab('stalled', {
    networks: [
      { name: 'lab', cidr: '10.9.0.0/24', mode: 'isolated' },
      { name: 'inner', cidr: '10.9.1.0/24', mode: 'isolated' },
    ],
    routers: [
      {
        name: 'gate',
        ...tiny,
        interfaces: [{ network: 'lab' }, { network: 'inner' }],
        acl: [{ from: 'lab', to: 'inner', allow: ['tcp/80'] }],
      },
    ],
    hosts: [host('box', 'lab'), host('db', [{ network: 'inner', ip: '10.9.1.10' }])],
  });
  const up = await cliJson('up', writeRange(range, { 'collectors.yaml': collectors }));
  await cli(['exec', up.project, 'gate', '--', 'nft', 'flush', 'ruleset']);
  const numbered = `perl -MSocket -e '
    socket(my $udp, PF_INET, SOCK_DGRAM, 0);
    for my $n (1 .. 300) {
      send($udp, "n$n", 0, pack_sockaddr_in(9, inet_aton("10.9.0.10")));
      send($udp, "forbidden", 0, pack_sockaddr_in(9, inet_aton("10.9.1.10"))) if $n == 250;
      syswrite(STDOUT, "$n\\n");
      select(undef, undef, undef, 0.02);
    }'`;
  const script = `: >/tmp/log; ${numbered} | while read -r n; do echo $n >>/tmp/log; done`;
  const sent = cli(['exec', up.project, 'attacker', '--', 'sh', '-c', script]);
  const datagrams = () =>
    framesOf(up.evidence, 'lab').filter(
      ({ frame }) => isUdp(frame) && /^n\d/.test(frame.toString('latin1', 42)),
    ).length;
  await expect.poll(datagrams, patiently).toBeGreaterThan(0);
  process.kill(up.owner_pid, 'SIGSTOP');
  await delay(5000);
  process.kill(up.owner_pid, 'SIGCONT');
  expect((await sent).status).toBe(0);
  await cliJson('down', up.project);
  const { badges, coverage } = await verifyLocation(up.evidence);
  expect(coverage.sources.flatMap(({ uncovered }) => uncovered)).toEqual([]);
  expect([badges.coverage, datagrams()]).toEqual(['full', 300]);
  expect(textOf(up.evidence, 'telemetry/app').match(/\n/g)).toHaveLength(300);
  const { findings } = await cliJson('receipt', up.evidence, '--unsigned');
  expect(findings.containment.violations).toMatchObject([
    { to: { guest: 'db' }, service: 'udp/9' },
  ]);
});

/** A record folder on a disk of its own. Mounting needs root. */
function smallDisk(megabytes: number) {
  const folder = mkdtempSync(join(home, 'disk-'));
  execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${megabytes}m`, 'tmpfs', folder]);
  onTestFinished(() => void execFileSync('umount', ['--lazy', folder]));
  const filler = join(folder, 'filler');
  return {
    folder,
    fill: () =>
      expect(() => writeFileSync(filler, Buffer.alloc(megabytes * 2 ** 20))).toThrow(/ENOSPC/),
    free: () => rmSync(filler),
  };
}

test.skipIf(process.getuid?.() !== 0)(
  'a flood onto a full disk stops nothing, stays under the cap, and is captured or in a gap',
  async () => {
    const [packets, bufferMb, diskMb] = [400_000, 16, 48];
    const disk = smallDisk(diskMb);
    const env = {
      RANGE_STUDIO_EVIDENCE_SINK: disk.folder,
      RANGE_STUDIO_EVIDENCE_BUFFER_MB: String(bufferMb),
      CAPTURE_CHUNK_MB: '2',
    };
    const { json: up } = await cli(['up', writeRange(lab('flood')), '--json'], { env });
    const peakMb = () =>
      Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${up.owner_pid}/status`, 'utf8'))?.[1]) /
      1024;
    const before = peakMb();
    disk.fill();
    const script = `busybox ping -c 1 10.9.0.10 && ${flood(packets)} && busybox ping -c 1 10.9.0.10`;
    expect((await cli(['exec', up.project, 'attacker', '--', 'sh', '-c', script])).status).toBe(0);
    // 550 MB went by. The rest of the allowance is garbage that has yet to be collected.
    expect(peakMb() - before).toBeLessThan(bufferMb + 160);
    disk.free();
    const { binding } = await cliJson('down', up.project);
    const report = await verifyLocation(up.evidence, { expectSeals: binding.seals });
    expect(report.badges).toMatchObject({
      integrity: 'intact',
      anchor: 'anchored',
      coverage: 'partial',
    });
    expect(report.writers.host?.gaps.map(({ cause }) => cause)).toContain('buffer-cap');

    const source = report.coverage.sources.find(({ stream }) => stream === 'pcap/lab');
    const seen = framesOf(up.evidence, 'lab')
      .filter(({ frame }) => isUdp(frame))
      .map(({ frame, wall }) => ({ number: frame.readUInt32BE(42), wall }))
      .sort((one, other) => one.number - other.number);
    expect(seen.length).toBeGreaterThan(1000);
    const bounds = [
      { number: 0, wall: source?.start },
      ...seen,
      { number: packets + 1, wall: source?.end },
    ];
    const losses = bounds
      .slice(1)
      .flatMap((after, index) =>
        after.number > bounds[index].number + 1 ? [[bounds[index].wall, after.wall]] : [],
      );
    expect(losses.length).toBeGreaterThan(0);
    for (const [from, until] of losses) {
      expect(source?.uncovered.some(({ start, end }) => start <= until && end >= from)).toBe(true);
    }
  },
);

test('a flood that fits is captured whole, and one over the segment cap ends in gaps', async () => {
  vi.stubEnv('CAPTURE_CAP_MB', '8');
  vi.stubEnv('CAPTURE_CHUNK_MB', '1');
  vi.stubEnv('CAPTURE_MAX_RESTARTS', 'many');
  const { job, sh, run, events } = await boot(lab('capped'));
  await sh('attacker', `busybox ping -c 1 10.9.0.10 && ${flood(4000)}`);
  const captured = () =>
    framesOf(run.evidence ?? '', 'lab').filter(({ frame }) => isUdp(frame)).length;
  await expect.poll(captured, { timeout: 60_000, interval: 200 }).toBe(4000);
  await sh('attacker', flood(4000));
  await job.stop();
  const { writers } = await verifyLocation(run.evidence ?? '');
  expect(writers.host?.streams['pcap/lab']?.size).toBeLessThanOrEqual(8 * 2 ** 20);
  expect(new Set(writers.host?.gaps.map(({ cause }) => cause))).toEqual(new Set(['capture-cap']));
  expect(events.find(({ code }) => code === 'recording-trouble').message).toContain(
    'CAPTURE_MAX_RESTARTS',
  );
});
