/** A user's machine, emulated: Debian 13 with systemd, cgroup v2, AppArmor and its own Docker. */
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { waitUntil } from '../../core/base/waiting.ts';
import { stockDisk } from './stock-disk.ts';

const BOOT_MS = 1_200_000;
/** Those after `quiet` only save time: with `norandmaps`, QEMU translates each program once. */
const KERNEL_LINE =
  'root=/dev/vda rw console=ttyS0 quiet mitigations=off norandmaps init_on_alloc=0 cryptomgr.notests';
const SSH_OPTIONS = [
  ...['BatchMode=yes', 'StrictHostKeyChecking=no', 'UserKnownHostsFile=/dev/null'],
  ...['LogLevel=error', 'ConnectTimeout=120', 'IdentitiesOnly=yes'],
  // Each login starts a systemd for its user, so one connection serves them all.
  ...['ControlMaster=auto', 'ControlPath=ssh-%r-%p', 'ControlPersist=yes'],
].flatMap((option) => ['-o', option]);

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export class StockHost {
  readonly #folder: string;
  readonly #port: number;
  readonly #qemu: ChildProcess;
  readonly #ended: Promise<unknown>;

  private constructor(folder: string, port: number) {
    const args = [
      ...['-machine', 'q35', '-accel', 'tcg', '-cpu', 'Westmere', '-smp', '1', '-m', '4096'],
      // Its clock counts instructions, so a busy machine makes nothing in it time out.
      ...['-icount', 'shift=0', '-rtc', 'clock=vm'],
      ...['-nodefaults', '-display', 'none', '-serial', 'file:console.log', '-no-reboot'],
      ...['-kernel', 'kernel', '-initrd', 'initrd', '-append', KERNEL_LINE],
      ...['-drive', 'file=disk,format=raw,if=virtio,snapshot=on'],
      // Restricted, it can reach nothing, this machine included.
      ...['-netdev', `user,id=ssh,restrict=on,ipv6=off,hostfwd=tcp:127.0.0.1:${port}-10.0.2.15:22`],
      ...['-device', 'virtio-net-pci,netdev=ssh,romfile=', '-device', 'virtio-rng-pci'],
    ];
    this.#folder = folder;
    this.#port = port;
    this.#qemu = spawn('nice', ['-n', '2', 'qemu-system-x86_64', ...args], {
      cwd: folder,
      stdio: ['ignore', 'ignore', 'inherit'],
    });
    this.#ended = once(this.#qemu, 'exit');
  }

  /** Boots it with the catalog's images in its engine. Nothing written to its disk is kept. */
  static async start(): Promise<StockHost> {
    const folder = await stockDisk();
    const host = new StockHost(folder, await freePort());
    const hasEnded = () => host.#qemu.exitCode !== null;
    // The engine's socket holds a request until the engine is up.
    const isUp = async () => (await host.attempt('docker version')).status === 0;
    const options = { timeoutMs: BOOT_MS, intervalMs: 3000 };
    if ((await waitUntil(() => hasEnded() || isUp(), options)) && !hasEnded()) return host;
    await host.stop();
    throw new Error(`The emulated host did not start. See ${join(folder, 'console.log')}.`);
  }

  /** Runs shell text, by default as an ordinary member of the docker group. `input` is a file. */
  async attempt(script: string, { user = 'user', input = '' } = {}) {
    const login = ['-F', 'none', '-i', 'key', '-p', String(this.#port), `${user}@127.0.0.1`];
    const ssh = spawn('ssh', [...SSH_OPTIONS, ...login, script], { cwd: this.#folder });
    ssh.stdin.on('error', () => {});
    if (input) createReadStream(input).pipe(ssh.stdin);
    else ssh.stdin.end();
    const [stdout, stderr, [status]] = await Promise.all([
      ssh.stdout.toArray(),
      ssh.stderr.toArray(),
      once(ssh, 'close'),
    ]);
    return { status, stdout: `${Buffer.concat(stdout)}`, stderr: `${Buffer.concat(stderr)}` };
  }

  /** As `attempt`, but it requires success, and gives the trimmed output. */
  async sh(...args: Parameters<StockHost['attempt']>): Promise<string> {
    const { status, stdout, stderr } = await this.attempt(...args);
    if (status !== 0) throw new Error(`${args[0]} gave ${status}:\n${stdout}\n${stderr}`);
    return stdout.trim();
  }

  async stop(): Promise<void> {
    this.#qemu.kill();
    await this.#ended;
  }
}
