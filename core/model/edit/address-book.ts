/** Who has which address, and how text that mentions an address follows it when that changes. */

import { parseCidr } from '../../base/ipv4.ts';
import { allocateAddresses } from '../plan/allocation.ts';
import { rebasedAddress } from './next-free.ts';
import type { Outline } from './outline.ts';
import { skeletonOf } from './skeleton.ts';

/** Stands for the guest in the entry of a segment's own DHCP and DNS server. */
export const SERVICES = '';

export interface AddressBook {
  /** By guest and then by segment, whether pinned or given out by the planner. */
  addresses: Map<string, Map<string, string>>;
  subnets: Map<string, string>;
}

/** An address, and any prefix length after it. Not part of a longer dotted number. */
export const MENTION = /(?<![\d]|\d\.)((?:\d{1,3}\.){3}\d{1,3})(?:\/(\d{1,2}))?(?!\d|\.\d)/g;

const books = new WeakMap<Outline, AddressBook>();

export function addressBookOf(outline: Outline): AddressBook {
  const known = books.get(outline);
  if (known) return known;
  const { guests, services } = allocateAddresses(skeletonOf(outline));
  const declared = new Set(outline.networks.map(({ name }) => name));
  const held = (entries: [string, string][]): Map<string, string> =>
    new Map(entries.filter(([, ip]) => ip));
  const addresses = new Map([[SERVICES, held([...services])]]);
  for (const { name, interfaces } of outline.guests) {
    const attached = interfaces.filter(({ network }) => declared.has(network));
    addresses.set(
      name,
      held(attached.map(({ network }, at) => [network, guests.get(name)?.[at] ?? ''])),
    );
  }
  const subnets = outline.networks.filter(({ cidr }) => parseCidr(cidr));
  const book = { addresses, subnets: new Map(subnets.map(({ name, cidr }) => [name, cidr])) };
  books.set(outline, book);
  return book;
}

export function addressOf(outline: Outline, guest: string, network: string): string | undefined {
  return addressBookOf(outline).addresses.get(guest)?.get(network);
}

export function addressesOf(outline: Outline, guest: string | undefined): string[] {
  return [...((guest && addressBookOf(outline).addresses.get(guest)?.values()) || [])];
}

export function heldAddresses({ addresses }: AddressBook): string[] {
  return [...addresses.values()].flatMap((own) => [...own.values()]);
}

function repeatedIn(book: AddressBook): string[] {
  const seen = new Set<string>();
  return heldAddresses(book).filter((ip) => seen.has(ip) || !seen.add(ip));
}

function movedAddresses(before: AddressBook, after: AddressBook): Map<string, string> {
  // Nobody can tell whom the mention of a shared address means.
  const shared = new Set([...repeatedIn(before), ...repeatedIn(after)]);
  const moved = new Map<string, string>();
  for (const [guest, had] of before.addresses) {
    const has = after.addresses.get(guest) ?? new Map<string, string>();
    const [gained] = [...has.keys()].filter((network) => !had.has(network) && guest !== SERVICES);
    for (const [network, old] of had) {
      const now = has.get(network) ?? has.get(gained ?? '');
      if (now && now !== old && !shared.has(old) && !shared.has(now)) moved.set(old, now);
    }
  }
  return moved;
}

/** Rewrites the addresses and subnets that differ between two versions. Undefined if none does. */
export function renumbering(from: Outline, to: Outline): ((text: string) => string) | undefined {
  const [before, after] = [addressBookOf(from), addressBookOf(to)];
  const moved = movedAddresses(before, after);
  const held = new Set(heldAddresses(before));
  const subnets = [...before.subnets].flatMap(([name, old]) => {
    const now = after.subnets.get(name) ?? old;
    return now === old ? [] : [{ old, now }];
  });
  if (moved.size === 0 && subnets.length === 0) return undefined;
  const lengthOf = (cidr: string): number => Number(cidr.split('/')[1]);
  return (text) =>
    text.replace(MENTION, (mention, address: string, length?: string) => {
      const subnet = subnets.find(({ old }) => rebasedAddress(address, old, old));
      const isWider = subnet && length && Number(length) < lengthOf(subnet.old);
      const rebased =
        subnet && !held.has(address) && rebasedAddress(address, subnet.old, subnet.now);
      const now = moved.get(address) ?? (rebased || address);
      if (isWider && !moved.has(address)) return mention;
      if (!length) return now;
      return `${now}/${subnet && Number(length) === lengthOf(subnet.old) ? lengthOf(subnet.now) : length}`;
    });
}
