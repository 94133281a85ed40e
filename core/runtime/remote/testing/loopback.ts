import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { waitUntil } from '../../../base/waiting.ts';

export const LOOPBACK = '127.0.0.1';

function accepts(port: number): Promise<boolean> {
  const socket = connect(port, LOOPBACK);
  return once(socket, 'connect')
    .then(Boolean, () => false)
    .finally(() => socket.destroy());
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, LOOPBACK);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Starts a server on a free port of loopback, and waits until it listens. */
export async function startServer(commandFor: (port: number) => string[], env = process.env) {
  const port = await freePort();
  const [program = '', ...args] = commandFor(port);
  const child: ChildProcess = spawn(program, args, { env, stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(child, 'exit');
  let log = '';
  child.stderr?.on('data', (bytes) => {
    log += bytes;
  });
  const isUp = () => {
    if (child.exitCode !== null) throw new Error(`${program} stopped: ${log}`);
    return accepts(port);
  };
  if (!(await waitUntil(isUp, { timeoutMs: 120_000 })))
    throw new Error(`${program} did not start.`);
  const stop = async () => {
    child.kill('SIGKILL');
    await exited;
  };
  return { port, stop, log: () => log };
}

/** The network between us and a server. `silent` swallows everything, as a dead route does. */
export async function startRelay(target: number | string) {
  const open = new Set<Socket>();
  const relay = {
    port: 0,
    state: 'up' as 'up' | 'down' | 'silent',
    connections: 0,
    /** Bytes from the server, after which the network goes down. */
    allowance: Infinity,
    become(state: 'up' | 'down' | 'silent') {
      relay.state = state;
      if (state !== 'silent') for (const socket of open) socket.destroy();
    },
    stop() {
      relay.become('down');
      server.close();
    },
  };
  const server = createServer({ allowHalfOpen: true }, (near) => {
    if (relay.state === 'down') return void near.resetAndDestroy();
    relay.connections += 1;
    const address =
      typeof target === 'string' ? { path: target } : { port: target, host: LOOPBACK };
    const far = connect({ ...address, allowHalfOpen: true, noDelay: true });
    for (const [from, to] of [
      [near.setNoDelay(), far],
      [far, near],
    ] as const) {
      open.add(from.on('error', () => to.destroy()).once('close', () => open.delete(from)));
      from.on('end', () => relay.state === 'up' && to.end());
      from.on('data', (bytes) => {
        if (from === far) relay.allowance -= bytes.length;
        if (relay.allowance < 0) relay.become('down');
        if (relay.state === 'up') to.write(bytes);
      });
    }
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  relay.port = (server.address() as AddressInfo).port;
  return relay;
}
