/** The npm package on a machine like a user's, which the machines that test it need not be. */
import { globSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { home, host, lab } from '../app/testing/harness.ts';
import { linesOf } from '../app/testing/records.ts';
import { verifyLocation } from '../core/analysis/review/review.ts';
import { shippedPath } from '../core/base/installation.ts';
import { findProgram, isRoot } from '../core/base/processes.ts';
import { quote } from '../core/base/shell-text.ts';
import { toYaml } from '../core/model/definition/range-spec.ts';
import { assess } from '../core/verify/words/assess.ts';
import { asUser } from './testing/installed.ts';
import { StockHost } from './testing/stock-host.ts';

const STUDIO = 'RANGE_STUDIO_NEVER_PULL=1 package/bin/range-studio.js';
const CGROUP_OPTIONS = 'findmnt -no FS-OPTIONS /sys/fs/cgroup';
const patiently = { timeout: 600_000, interval: 3000 };
const canEmulate = isRoot() && ['mmdebstrap', 'qemu-system-x86_64'].every(findProgram);

describe.runIf(canEmulate)('on Debian 13 with cgroup v2, as a member of the docker group', () => {
  let stock: StockHost;
  const studio = (...args: string[]) => stock.sh(`${STUDIO} ${args.map(quote).join(' ')}`);
  const studioJson = async (...args: string[]) => JSON.parse(await studio(...args, '--json'));
  const asRoot = (script: string) => stock.sh(script, { user: 'root' });

  /** Boots a range until the test ends. */
  async function up(spec) {
    const folder = spec.range.name;
    await stock.sh(`mkdir ${folder}; printf %s ${quote(toYaml(spec))} >${folder}/range.yaml`);
    onTestFinished(() => studio('down', '--all').then(() => {}));
    const { project } = await studioJson('up', folder, '--readiness-timeout', '900');
    const sh = (guest: string, script: string) =>
      studio('exec', project, guest, '--', 'sh', '-c', script);
    return { project, sh };
  }

  /** Copies a record to this machine. */
  async function fetched(location: string): Promise<string> {
    const folder = join(home, location);
    mkdirSync(folder, { recursive: true });
    const archive = await stock.sh(`tar -cC ${quote(location)} . | base64`);
    writeFileSync(`${folder}.tar`, archive, 'base64');
    await asUser(folder, 'tar', '-xf', `${folder}.tar`);
    return folder;
  }

  beforeAll(async () => {
    stock = await StockHost.start();
    await asUser(home, 'npm', 'pack', '--ignore-scripts', shippedPath());
    await stock.sh('tar -xz', { input: globSync(join(home, '*.tgz'))[0] });
  }, 3_600_000);
  afterAll(() => stock?.stop());

  test('doctor passes, and its fix for cgroups that are not delegated works', async () => {
    const facts = `id -un; stat -fc %T /sys/fs/cgroup; ip route show default
      docker info -f '{{.CgroupDriver}} {{.SecurityOptions}}'`;
    expect(await stock.sh(facts)).toMatch(/^user\ncgroup2fs\nsystemd .*apparmor/);
    const checks = async () => (await studioJson('doctor')).checks;
    const limits = (all) => all.find(({ name }) => name === 'guest limits');
    const stockChecks = await checks();
    const troubled = stockChecks.filter(({ status }) => status !== 'ok');
    expect(troubled.map(({ name, status }) => `${name} ${status}`)).toEqual([
      'kvm warn',
      'custody warn',
    ]);
    expect(limits(stockChecks).detail).toBe('enforced by cgroup v2');

    await asRoot('mount --options-mode ignore -o remount,nosuid,nodev,noexec /sys/fs/cgroup');
    expect(await stock.sh(CGROUP_OPTIONS)).not.toContain('nsdelegate');
    const { status, fix } = limits(await checks());
    expect(status).toBe('warn');
    await asRoot(fix.replace('sudo ', ''));
    expect(await stock.sh(CGROUP_OPTIONS)).toContain('nsdelegate');
  });

  test('the demo scores, and its record verifies here with full coverage', async () => {
    const { status, stdout, stderr } = await stock.attempt(`${STUDIO} demo`);
    expect(status, `${stdout}${stderr}`).toBe(0);
    expect(stdout).toMatch(/Coastal Birds.*score 1\.00, valid.*intact.*complete.*anchored/s);
    expect(stderr).not.toContain('failed at boot');
    const record = await fetched(/^\/home\/user\/.*/m.exec(stdout)[0]);
    expect((await verifyLocation(record)).badges).toMatchObject({
      integrity: 'intact',
      seal: 'complete',
      coverage: 'full',
    });
    expect(linesOf(record, 'exec/attacker').map(({ comm }) => comm)).toContain('sshpass');
    expect(await stock.sh(CGROUP_OPTIONS)).toContain('nsdelegate');
    expect(await stock.sh('docker ps -aq; docker volume ls -q')).toBe('');
  }, 3_600_000);

  test('a systemd guest is held to its limits, outlives running out of memory, and reboots', async () => {
    const box = host('box', 'lab', { image: 'debian', resources: { cpus: 1, memory_mb: 96 } });
    const { project, sh } = await up(lab('limited', { hosts: [box] }));
    const limits = `cd /sys/fs/cgroup; for file in memory.max memory.swap.max pids.max cpu.max; do
      echo max 2>/dev/null >$file; cat $file; done`;
    const held = `${96 * 2 ** 20}\n0\n4096\n100000 100000`;
    expect(await sh('box', limits)).toBe(held);
    expect(await sh('box', 'systemctl is-system-running; cat /proc/1/attr/current')).toBe(
      'running\ndocker-default (enforce)',
    );
    const unit = 'systemd-run -qP -u small -p MemoryMax=8M cat';
    expect(await sh('box', `${unit} /sys/fs/cgroup/system.slice/small.service/memory.max`)).toBe(
      String(8 * 2 ** 20),
    );
    for (const guest of ['box', 'attacker']) {
      const hog = 'dd if=/dev/zero of=/dev/null bs=200M count=1 2>/dev/null; echo $?';
      expect(await sh(guest, hog)).toBe('137');
    }

    await sh('box', 'touch /run/before; systemd-run --on-active=3 systemctl reboot');
    const state = 'test ! -e /run/before && systemctl is-system-running';
    await expect.poll(() => sh('box', state), patiently).toBe('running');
    expect(await sh('box', limits)).toBe(held);
    expect(await sh('box', 'ping -c 1 -W 30 10.9.0.1 >/dev/null && echo wired')).toBe('wired');

    const { location, seals } = (await studioJson('down', project)).binding;
    const record = await fetched(location);
    expect(assess(await verifyLocation(record, { expectSeals: seals })).result).toBe('passes');
    expect(linesOf(record, 'exec/box').map(({ comm }) => comm)).toContain('dd');
  });

  test("a NAT network leaves by Docker's bridge, as far as its policy allows", async () => {
    // The far end is the emulated host itself, on the address that its bridge has.
    const serve = `for (const port of [8001, 8002]) require('net').createServer((peer) => peer.end('far')).listen(port)`;
    await stock.sh(`setsid -f node -e ${quote(serve)} >/dev/null 2>&1`);
    const egress = { allow: ['172.17.0.1/32:tcp/8001'] };
    const networks = [{ name: 'lab', cidr: '10.9.0.0/24', mode: 'nat', egress }];
    const { sh } = await up(lab('outward', { networks }));
    const ask = (port: number) =>
      sh('box', `socat -u TCP:172.17.0.1:${port},connect-timeout=20 - || echo denied`);
    expect([await ask(8001), await ask(8002)]).toEqual(['far', 'denied']);
  });
});
