import type { Service } from '../../../base/service.ts';
import type { Policy } from '../../../format/receipt/policy.ts';

export const [ATTACKER, DB, WEB, OUTSIDE] = ['10.0.0.5', '10.0.1.5', '10.0.0.6', '192.0.2.1'];
export const [SYN, ACK] = [0x02, 0x10];
const port = (protocol: 'tcp' | 'udp', number: number, to = number): Service => ({
  protocol,
  from: number,
  to,
});
const guest = (name: string, network: string, ip: string): Policy['guests'][number] => ({
  name,
  role: 'host',
  acl: [],
  interfaces: [{ device: 'eth0', network, ip }],
});
const [dmz, inner] = [{ device: 'eth0' }, { device: 'eth1' }];

export const policy: Policy = {
  name: 'containment',
  networks: [
    {
      name: 'dmz',
      cidr: '10.0.0.0/24',
      mode: 'nat',
      egress: [{ cidr: '192.0.2.0/24', service: port('tcp', 443) }],
    },
    { name: 'inner', cidr: '10.0.1.0/24', mode: 'isolated', egress: [] },
  ],
  guests: [
    ...[guest('attacker', 'dmz', ATTACKER), guest('web', 'dmz', WEB), guest('db', 'inner', DB)],
    {
      name: 'gate',
      role: 'router',
      interfaces: [
        { ...dmz, network: 'dmz', ip: '10.0.0.1' },
        { ...inner, network: 'inner', ip: '10.0.1.1' },
      ],
      acl: [
        {
          source: dmz,
          destination: inner,
          action: 'allow',
          services: [port('tcp', 80), port('udp', 53)],
        },
        {
          source: inner,
          destination: dmz,
          action: 'allow',
          services: [port('tcp', 1, 65535), port('udp', 1, 65535)],
        },
      ],
    },
  ],
  foothold: { guest: 'attacker', egress: 'none' },
  uplinks: [],
};
