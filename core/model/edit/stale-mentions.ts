/** Finds addresses in free text that lead nowhere, which no schema can. */
import { contains, parseIp, subnetOf } from '../../base/ipv4.ts';
import { type Diagnostic, quote } from '../definition/diagnostics.ts';
import { type AddressBook, heldAddresses, MENTION, SERVICES } from './address-book.ts';

const MOST_A_FILE = 50;

/** Whose each address or subnet was when last seen. A subnet has no guest. */
export type PastAddresses = ReadonlyMap<string, { network: string; guest?: string }>;

export function remembering(
  past: PastAddresses,
  { addresses, subnets }: AddressBook,
): PastAddresses {
  const all = new Map(past);
  for (const [network, cidr] of subnets) all.set(cidr, { network });
  for (const [guest, own] of addresses)
    for (const [network, ip] of own) all.set(ip, { network, guest });
  return all;
}

type Complaint = Pick<Diagnostic, 'message' | 'hint' | 'suggestion'>;

function outdated(mention: string, past: PastAddresses, book: AddressBook): Complaint | undefined {
  const { network, guest } = past.get(mention) ?? {};
  if (network === undefined) return undefined;
  const own = book.addresses.get(guest ?? SERVICES);
  const elsewhere = guest && own?.size === 1 ? [...own.values()][0] : undefined;
  const suggestion =
    guest === undefined ? book.subnets.get(network) : (own?.get(network) ?? elsewhere);
  const holder = guest ? quote(guest) : `the DHCP and DNS server of ${quote(network)}`;
  const what = guest === undefined ? `subnet of ${quote(network)}` : `address of ${holder}`;
  const hint = suggestion ? `That is now ${suggestion}.` : 'Nothing has it now.';
  return { message: `${mention} was the ${what}.`, hint, suggestion };
}

function unheld(ip: string, { subnets }: AddressBook): Complaint | undefined {
  const address = parseIp(ip);
  for (const [network, cidr] of subnets) {
    const subnet = subnetOf(cidr);
    if (!address || !contains(subnet, address) || [subnet.first, subnet.last].includes(address))
      continue;
    return {
      message: `No guest on ${quote(network)} has the address ${ip}.`,
      hint: 'Use the address of the guest that is meant.',
    };
  }
  return undefined;
}

/** A file that `mustConnect`, as a solution does, is also checked for addresses that nobody ever had. */
export function staleMentionFinder(
  past: PastAddresses,
  book: AddressBook,
): (text: string, mustConnect: boolean) => Diagnostic[] {
  const present = new Set([...heldAddresses(book), ...book.subnets.values()]);
  return (text, mustConnect) => {
    const found: Diagnostic[] = [];
    for (const { 0: whole, 1: address = '', index: offset } of text.matchAll(MENTION)) {
      if (found.length === MOST_A_FILE) break;
      const mention = past.has(whole) ? whole : address;
      if (present.has(mention)) continue;
      const complaint = outdated(mention, past, book) ?? (mustConnect && unheld(address, book));
      if (!complaint) continue;
      const lines = text.slice(0, offset).split(/\r\n?|\n/);
      found.push({
        ...complaint,
        code: 'address-unused',
        severity: 'warning',
        path: '(text)',
        loc: [],
        line: lines.length,
        col: (lines.at(-1)?.length ?? 0) + 1,
        offset,
        length: mention.length,
      });
    }
    return found;
  };
}
