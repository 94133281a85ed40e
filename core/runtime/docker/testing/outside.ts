import { randomBytes, randomInt } from 'node:crypto';
import { onTestFinished } from 'vitest';
import { engine } from '../../../../app/testing/harness.ts';
import { openShell } from '../helpers/helper-shell.ts';
import { findImage } from '../images/find-image.ts';

/**
 * A stand-in for the outside world: a Docker network that leads nowhere and gives this machine no
 * address, with one host at two addresses. Ports 7 and 8 answer with the caller's address, port 80
 * serves `/file`, and its DNS knows `mirror.test` and any `names`. It also holds the network's
 * unused `gateway`, where the engine's host would be. `block` is the first half of its addresses.
 */
export async function standInOutside(block = '198.18', names: string[] = []) {
  const { docker } = engine;
  const network = `range-studio-test-${randomBytes(4).toString('hex')}`;
  const prefix = `${block}.${randomInt(1, 169)}`;
  const [gateway, first, second] = [`${prefix}.1`, `${prefix}.200`, `${prefix}.201`];
  await docker.createNetwork({
    Name: network,
    Internal: true,
    // Docker 28 reserves no gateway on such a network unless it is named.
    IPAM: { Config: [{ Subnet: `${prefix}.0/24`, Gateway: gateway }] },
    Options: { 'com.docker.network.bridge.inhibit_ipv4': 'true' },
  });
  const container = await docker.createContainer({
    Image: (await findImage(engine, 'tools'))?.id,
    Entrypoint: ['/bin/sh'],
    OpenStdin: true,
    StdinOnce: true,
    HostConfig: { NetworkMode: network, CapAdd: ['NET_ADMIN'], AutoRemove: true },
    NetworkingConfig: { EndpointsConfig: { [network]: { IPAMConfig: { IPv4Address: first } } } },
  });
  const shell = await openShell(container);
  onTestFinished(async () => {
    await container.remove({ force: true });
    await docker.getNetwork(network).remove();
  }, 60_000);
  await shell.run(`
    ip address add ${second}/24 dev eth0
    ip address add ${gateway}/24 dev eth0
    for port in 7 8; do socat TCP-LISTEN:$port,fork,reuseaddr SYSTEM:'echo $SOCAT_PEERADDR' >/dev/null 2>&1 & done
    mkdir /www; echo from-outside >/www/file; busybox httpd -h /www
    dnsmasq --conf-file= --no-resolv --no-hosts --user=nobody --local=/#/ --host-record=${['mirror.test', ...names, first].join(',')}
    until [ "$(ss -Hltn 'sport <= :8' | wc -l)" = 2 ]; do sleep 0.02; done`);
  return { network, prefix, gateway, first, second, container, run: shell.run };
}

/** Shell text that prints what a TCP port says, or nothing when it cannot be reached. */
export function ask(address: string, port: number, options = ''): string {
  return `socat -u -T 60 TCP:${address}:${port},connect-timeout=2${options} - 2>/dev/null`;
}
