import { BIT } from './fields.ts';
import type { Frame, Tree } from './frame.ts';

const DNS_TYPES: Record<number, string> = {
  1: 'A',
  2: 'NS',
  5: 'CNAME',
  6: 'SOA',
  12: 'PTR',
  15: 'MX',
  16: 'TXT',
  28: 'AAAA',
  33: 'SRV',
  252: 'AXFR',
  255: 'ANY',
};
const DNS_FAILURES: Record<number, string> = {
  1: 'Format error',
  2: 'Server failure',
  3: 'No such name',
  5: 'Refused',
};
const DHCP_TYPES: Record<number, string> = {
  1: 'Discover',
  2: 'Offer',
  3: 'Request',
  4: 'Decline',
  5: 'ACK',
  6: 'NAK',
  7: 'Release',
  8: 'Inform',
};
// Also what ends a name whose pointers go round in a circle.
const MOST_LABELS = 128;
const MOST_RECORDS = 100;

function dnsName(frame: Frame, message: number, start: number): { name: string; end: number } {
  const labels: string[] = [];
  let end: number | undefined;
  let at = start;
  for (let step = 0; step < MOST_LABELS && frame.u8(at) !== 0; step += 1) {
    const size = frame.u8(at);
    if (size >= 0xc0) {
      end ??= at + 2;
      at = message + (frame.u16(at) & 0x3fff);
    } else {
      labels.push(frame.text(at + 1, size));
      at += size + 1;
    }
  }
  return { name: labels.join('.') || '<Root>', end: end ?? at + 1 };
}

/** `at` is just past the record's name. */
function dnsAnswer(frame: Frame, tree: Tree, message: number, at: number): string | undefined {
  const type = frame.u16(at);
  if (type === 1) return tree.address('dns.a', at + 10, 4);
  if (type === 28) return tree.address('dns.aaaa', at + 10, 16);
  if (type !== 5 && type !== 12) return undefined;
  const { name } = dnsName(frame, message, at + 10);
  tree.add(type === 5 ? 'dns.cname' : 'dns.ptr.domain_name', name, at + 10, frame.u16(at + 8));
  return name;
}

export function dns(frame: Frame, start: number): void {
  frame.enter(BIT.dns, start);
  const { tree } = frame;
  if (!tree) return;
  tree.number('dns.id', start, 2);
  const isResponse = frame.u8(start + 2) >> 7;
  const code = frame.u8(start + 3) & 0xf;
  tree.add('dns.flags.response', isResponse, start + 2, 1);
  if (isResponse) tree.add('dns.flags.rcode', code, start + 3, 1, DNS_FAILURES[code]);
  tree.say(isResponse ? (DNS_FAILURES[code] ?? 'Response') : 'Query');
  const questions = frame.u16(start + 4);
  const answers = frame.u16(start + 6);
  const records = questions + answers + frame.u16(start + 8) + frame.u16(start + 10);
  let at = start + 12;
  for (let record = 0; record < Math.min(records, MOST_RECORDS); record += 1) {
    const { name, end } = dnsName(frame, start, at);
    if (record < questions) {
      tree.add('dns.qry.name', name, at, end - at);
      const type = tree.number('dns.qry.type', end, 2, DNS_TYPES);
      tree.say(`${tree.info} ${DNS_TYPES[type] ?? `type ${type}`} ${name}`);
      at = end + 4;
    } else {
      const answer = dnsAnswer(frame, tree, start, end);
      if (answer && record < questions + answers) tree.say(`${tree.info} → ${answer}`);
      at = end + 10 + frame.u16(end + 8);
    }
  }
}

export function dhcp(frame: Frame, start: number): void {
  frame.enter(BIT.dhcp, start);
  const { tree } = frame;
  if (!tree) return;
  tree.say(frame.u8(start) === 1 ? 'Boot request' : 'Boot reply');
  tree.number('dhcp.id', start + 4, 4);
  const offered = tree.address('dhcp.ip.your', start + 16, 4);
  const client = tree.address('dhcp.hw.mac_addr', start + 28, 6);
  frame.need(start + 240);
  for (let at = start + 240; at < frame.end && frame.u8(at) !== 255; ) {
    const option = frame.u8(at);
    const size = option === 0 ? -1 : frame.u8(at + 1);
    if (option === 12) tree.add('dhcp.option.hostname', frame.text(at + 2, size), at + 2, size);
    if (option === 61 && size === 7 && frame.u8(at + 2) === 1)
      tree.address('dhcp.hw.mac_addr', at + 3, 6);
    if (option === 53) {
      const type = DHCP_TYPES[tree.number('dhcp.option.dhcp', at + 2, 1, DHCP_TYPES)] ?? 'Message';
      tree.say(
        offered === '0.0.0.0' ? `${type} for ${client}` : `${type} of ${offered} to ${client}`,
      );
    }
    at += size + 2;
  }
}
