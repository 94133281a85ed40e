import { setMaxListeners } from 'node:events';
import { Agent } from 'node:http';
import { Agent as TlsAgent } from 'node:https';
import type { Duplex } from 'node:stream';
import type { DockerOptions } from 'dockerode';
import { within } from '../../../base/waiting.ts';
import { connectionLost, KEEPALIVE, type Link } from './link.ts';

/** A tcp:// engine has no one connection to lose, so it is pinged while any stream to it is open. */
export async function openTcpLink(address: string, plain: DockerOptions): Promise<Link> {
  const { default: Dockerode } = await import('dockerode');
  const lost = new AbortController();
  setMaxListeners(0, lost.signal);
  const streams = new Set<Duplex>();
  const agent = plain.protocol === 'https' ? new TlsAgent() : new Agent();
  const connect = agent.createConnection.bind(agent);
  let wasInUse = false;
  agent.createConnection = (...args) => {
    const stream = connect(...args) as Duplex;
    wasInUse = true;
    streams.add(stream.once('close', () => streams.delete(stream)));
    if (lost.signal.aborted) stream.destroy(lost.signal.reason);
    return stream;
  };

  const intervalMs = KEEPALIVE.seconds * 1000;
  const pinger = new Dockerode({ ...plain, timeout: intervalMs });
  let misses = 0;
  const timer = setInterval(async () => {
    if (streams.size === 0 && misses === 0 && !wasInUse) return;
    wasInUse = false;
    const answered = await within(
      intervalMs,
      pinger.ping().then(Boolean, () => false),
    );
    misses = answered ? 0 : misses + 1;
    if (misses < KEEPALIVE.misses) return;
    clearInterval(timer);
    const silence = KEEPALIVE.seconds * (KEEPALIVE.misses + 1);
    lost.abort(connectionLost(address, 'the engine stopped answering.', silence));
    for (const stream of streams) stream.destroy(lost.signal.reason);
  }, intervalMs).unref();
  return { options: { ...plain, agent } as DockerOptions, lost: lost.signal };
}
