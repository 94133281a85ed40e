/** Holds everyday filters against tshark, on any captures: `filters.ts FOLDER`. */
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { loadRecording } from '../core/analysis/replay/load-recording.ts';
import { makeScratch } from '../core/base/scratch.ts';

const FILTERS = [
  ...['ip', 'ipv6', 'arp', 'icmp', 'tcp', 'udp', 'vlan', 'eth.addr == ff:ff:ff:ff:ff:ff'],
  ...[
    'ip.addr == 192.168.0.0/16',
    'ip.src != 10.0.0.0/8',
    'ip.ttl < 64',
    'tcp.port in {21, 22, 80, 443}',
  ],
  ...['udp.port == 53', 'tcp.stream == 1', 'udp.stream == 1', 'tcp.len > 0 && !tls'],
  ...[
    'tcp.flags.syn == 1 && tcp.flags.ack == 0',
    'tcp.analysis.retransmission',
    'frame.len > 1000',
  ],
  ...[
    'frame contains "pass"',
    'tcp contains "HTTP/1.1"',
    'frame matches "user(name)?"',
    'not (arp or dns or icmp)',
  ],
  ...[
    'http.request.method == "GET"',
    'http.response.code >= 200',
    'http contains "html"',
    'dns.qry.name contains "com"',
  ],
  ...[
    'dns.flags.response == 1 && ip.dst == 172.16.0.0/12',
    'dhcp || dhcpv6',
    'tls.handshake.type == 1',
    'ssh',
  ],
  ...[
    'ftp.request.command',
    'smtp.req.command == "MAIL"',
    'smb || smb2 || nbns',
    'ldap',
    'telnet or imap or pop',
  ],
  ...[
    'mysql || pgsql',
    'sip.Method',
    'ntp or snmp or radius',
    'eth.src[0:1] == 00 and (gre or vxlan or mpls or gtp)',
  ],
];

/** One run of tshark for each filter, since that is how people use it. */
function theirs(path: string, ...options: string[]): string[] {
  const text = execFileSync('tshark', ['-n', '-2', '-r', path, '-T', 'fields', ...options], {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'ignore'],
    maxBuffer: 2 ** 28,
  });
  return text.split('\n').filter(Boolean);
}

const [folder = '.'] = process.argv.slice(2);
const [protocols, matched] = [new Set<string>(), new Set<string>()];
const names = readdirSync(folder);
let differences = 0;
for (const name of names) {
  const path = join(folder, name);
  const { selections, contents } = (await loadRecording(path, { scratch: makeScratch() }))
    .recording;
  for (const { protocol } of await selections.rows(contents.packets.order()))
    protocols.add(protocol);
  for (const filter of FILTERS) {
    const ids = await selections.select({ filter, canaries: true });
    const ours = Array.from(ids.slice().sort(), (id) => contents.packets.number(id));
    if (ours.length > 0) matched.add(filter);
    if (ours.join() === theirs(path, '-e', 'frame.number', '-Y', filter).join()) continue;
    differences += 1;
    console.log(`${name} differs on ${filter}`);
  }
  await selections.wireshark.close();
}
console.log(
  `${names.length} captures, of ${protocols.size} protocols: ${[...protocols].sort().join(', ')}`,
);
console.log(
  `${FILTERS.length} filters, of which ${matched.size} matched something. ${differences} results differ.`,
);
process.exitCode = Number(differences > 0);
