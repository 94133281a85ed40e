import type { ErrorCode } from '../../base/error-codes.ts';
import { ipOf, overlaps, parseIp, subnetOf } from '../../base/ipv4.ts';
import { type Loc, quote } from '../definition/diagnostics.ts';
import { guestsOf } from '../definition/guests.ts';
import type { Range } from '../definition/schema.ts';
import type { PlanProblem } from './allocation.ts';

const UNUSABLE_BLOCKS = ['0.0.0.0/8', '127.0.0.0/8', '224.0.0.0/4'];
const DNS_NAME = /^(?=.{1,254}$)[\w-]{1,63}(\.[\w-]{1,63})*\.?$/;

/** What is valid to write down but no kernel or DNS server will take. */
export function wiringProblems(range: Range): PlanProblem[] {
  const problems: PlanProblem[] = [];
  const refuse = (code: ErrorCode, loc: Loc, message: string, hint: string): void => {
    problems.push({ code, loc, message, hint });
  };
  range.networks.forEach(({ cidr, dns }, index) => {
    const block = UNUSABLE_BLOCKS.find((each) => overlaps(subnetOf(each), subnetOf(cidr)));
    if (block) {
      const message = `${cidr} overlaps ${block}, whose addresses no guest can have.`;
      refuse(
        'subnet-unusable',
        ['networks', index, 'cidr'],
        message,
        'Use a private subnet, such as 10.20.0.0/24.',
      );
    }
    dns?.records?.forEach(({ name }, position) => {
      if (DNS_NAME.test(name) && parseIp(name) === undefined) return;
      const hint =
        'Use labels of at most 63 ASCII letters, digits and hyphens: no wildcard, and xn-- for other scripts.';
      refuse(
        'dns-name-unusable',
        ['networks', index, 'dns', 'records', position],
        `${quote(name)} cannot be served as a DNS name.`,
        hint,
      );
    });
  });
  for (const guest of guestsOf(range)) {
    guest.interfaces.forEach(({ mac }, index) => {
      if (!mac || !/^.[13579bdf]|^(00:){5}00$/i.test(mac)) return;
      const message = `${mac} is a multicast or all-zero MAC, which no interface can have.`;
      refuse(
        'mac-unusable',
        [...guest.loc, 'interfaces', index, 'mac'],
        message,
        'Start it with 02: or 52:54:00:.',
      );
    });
    if (guest.role !== 'router') continue;
    const attached = range.networks.filter(({ name }) =>
      guest.interfaces.some(({ network }) => network === name),
    );
    const edges = attached
      .map(({ cidr }) => subnetOf(cidr))
      .flatMap(({ first, last }) => (last - first > 1 ? [first, last] : []));
    guest.spec.routes.forEach(({ via }, index) => {
      if (!edges.includes(ipOf(via))) return;
      const message = `${via} is a network or broadcast address, and cannot be a next hop.`;
      refuse(
        'next-hop-unusable',
        [...guest.loc, 'routes', index, 'via'],
        message,
        "Use the next router's address.",
      );
    });
  }
  return problems;
}
