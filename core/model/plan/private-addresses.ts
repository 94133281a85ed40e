/** What lies behind an uplink and is not the Internet. Egress reaches it only by naming it. */
import { contains, covers, subnetOf } from '../../base/ipv4.ts';
import type { EgressEntry } from '../../base/service.ts';

/** Link-local addresses, and the other places where clouds serve a machine's credentials. */
export const METADATA_BLOCKS = [
  '100.100.100.200/32',
  '168.63.129.16/32',
  '169.254.0.0/16',
  '192.0.0.0/24',
];

export const PRIVATE_BLOCKS = [
  '0.0.0.0/8',
  '10.0.0.0/8',
  '100.64.0.0/10',
  '127.0.0.0/8',
  '172.16.0.0/12',
  '192.168.0.0/16',
  '224.0.0.0/3',
];

const UNNAMED = [...METADATA_BLOCKS, ...PRIVATE_BLOCKS].map(subnetOf);

export const needsNaming = (address: number): boolean =>
  UNNAMED.some((block) => contains(block, address));

/** Whether it asks for such addresses, and does not merely include them as `0.0.0.0/0` does. */
export const namesPrivate = ({ cidr }: Pick<EgressEntry, 'cidr'>): boolean =>
  UNNAMED.some((block) => covers(block, subnetOf(cidr)));

export const namesOneAddress = ({ cidr }: Pick<EgressEntry, 'cidr'>): boolean =>
  subnetOf(cidr).prefixLength === 32;
