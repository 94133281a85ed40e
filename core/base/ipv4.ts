/** A block of IPv4 addresses. Addresses are unsigned 32-bit numbers throughout. */
export interface Subnet {
  first: number;
  last: number;
  prefixLength: number;
}

// No leading zeros: other tools would read them as octal.
const DOTTED_QUAD = /^(0|[1-9]\d{0,2})\.(0|[1-9]\d{0,2})\.(0|[1-9]\d{0,2})\.(0|[1-9]\d{0,2})$/;

export function parseIp(text: string): number | undefined {
  const match = DOTTED_QUAD.exec(text);
  if (!match) return undefined;
  let address = 0;
  for (let position = 1; position <= 4; position++) {
    const octet = Number(match[position]);
    if (octet > 255) return undefined;
    address = address * 256 + octet;
  }
  return address;
}

export function formatIp(address: number): string {
  return `${address >>> 24}.${(address >>> 16) & 255}.${(address >>> 8) & 255}.${address & 255}`;
}

/** The subnet of that length which holds the address. */
export function subnetAround(address: number, prefixLength: number): Subnet {
  const size = 2 ** (32 - prefixLength);
  const first = address - (address % size);
  return { first, last: first + size - 1, prefixLength };
}

function parsePrefixLength(text: string): number | undefined {
  if (/^\d{1,2}$/.test(text)) return Number(text) <= 32 ? Number(text) : undefined;
  const mask = parseIp(text);
  const length = mask === undefined ? Number.NaN : 32 - Math.log2(2 ** 32 - mask);
  return Number.isInteger(length) ? length : undefined;
}

/** Reads `10.0.0.5/24`, host bits and all. A bare address is a /32, and a netmask may follow the slash. */
export function parseAddressWithPrefix(
  text: string,
): { address: number; subnet: Subnet } | undefined {
  const [ip = '', prefix = '32', extra] = text.split('/');
  const address = parseIp(ip);
  const prefixLength = parsePrefixLength(prefix);
  if (address === undefined || prefixLength === undefined || extra !== undefined) return undefined;
  return { address, subnet: subnetAround(address, prefixLength) };
}

/** Reads a subnet whose host bits are zero. */
export function parseCidr(text: string): Subnet | undefined {
  const parsed = parseAddressWithPrefix(text);
  return parsed && parsed.address === parsed.subnet.first ? parsed.subnet : undefined;
}

export function formatCidr(subnet: Subnet): string {
  return `${formatIp(subnet.first)}/${subnet.prefixLength}`;
}

/** `parseIp` for text that has been validated already. */
export function ipOf(text: string): number {
  const address = parseIp(text);
  if (address === undefined) throw new RangeError(`"${text}" is not an IPv4 address.`);
  return address;
}

/** `parseCidr` for text that has been validated already. */
export function subnetOf(text: string): Subnet {
  const subnet = parseCidr(text);
  if (!subnet) throw new RangeError(`"${text}" is not an IPv4 subnet.`);
  return subnet;
}

export function contains(subnet: Subnet, address: number): boolean {
  return subnet.first <= address && address <= subnet.last;
}

export function covers(outer: Subnet, inner: Subnet): boolean {
  return outer.first <= inner.first && inner.last <= outer.last;
}

export function overlaps(one: Subnet, other: Subnet): boolean {
  return one.first <= other.last && other.first <= one.last;
}
