import { parseCidr, type Subnet } from '../../../base/ipv4.ts';
import { type Finding, type Loc, quote } from '../diagnostics.ts';
import { ipv6Problem } from '../fields.ts';
import { type Guest, guestsOf, routersByNetwork } from '../guests.ts';
import type { Network, Range } from '../schema.ts';

/** A range indexed by name, so that every check is linear, and where the checks report. */
export class CheckContext {
  readonly range: Range;
  readonly guests: Guest[];
  readonly guestsByName = new Map<string, Guest>();
  readonly networksByName = new Map<string, Network>();
  /** IPv4 networks only. */
  readonly subnets = new Map<string, Subnet>();
  readonly routersOn: Map<string, Set<string>>;
  private readonly findings: Finding[];

  constructor(range: Range, findings: Finding[]) {
    this.range = range;
    this.findings = findings;
    this.guests = guestsOf(range);
    this.routersOn = routersByNetwork(range);
    for (const guest of this.guests) {
      if (!this.guestsByName.has(guest.name)) this.guestsByName.set(guest.name, guest);
    }
    for (const network of range.networks) {
      if (this.networksByName.has(network.name)) continue;
      this.networksByName.set(network.name, network);
      const subnet = parseCidr(network.cidr);
      if (subnet) this.subnets.set(network.name, subnet);
    }
  }

  error(
    code: string,
    loc: Loc,
    message: string,
    hint: string,
    misspelt?: Finding['misspelt'],
  ): void {
    this.findings.push({ code, loc, message, hint, misspelt });
  }

  warn(code: string, loc: Loc, message: string, hint: string): void {
    this.findings.push({ code, loc, message, hint, severity: 'warning' });
  }

  /** Reports a name that is not among the declared ones of its kind, and says whether it is. */
  expectName(
    code: string,
    loc: Loc,
    kind: string,
    name: string,
    among: Map<string, unknown> | Set<string>,
  ): boolean {
    if (among.has(name)) return true;
    const hint = `Declare it, or name another ${kind}.`;
    this.error(code, loc, `There is no ${kind} ${quote(name)}.`, hint, { name, among });
    return false;
  }

  refuseIpv6(loc: Loc, value: string): void {
    this.findings.push({ ...ipv6Problem(value), loc });
  }
}
