import { type Loc, quote } from '../definition/diagnostics.ts';
import { DOMAIN_RECIPES, domainRoleOf } from '../definition/domain.ts';
import { guestsOf } from '../definition/guests.ts';
import type { Range } from '../definition/schema.ts';
import type { PlanProblem } from './allocation.ts';
import { hostnameOf } from './plan.ts';

const LONGEST_NETBIOS_NAME = 15;
const DNS_NAME = /^[a-z][a-z0-9-]*(\.[a-z0-9][a-z0-9-]*)+$/i;
const NETBIOS_NAME = /^[a-z0-9][a-z0-9-]{0,14}$/i;

/** What the shipped domain recipes cannot give. A range with recipes of its own has none of these. */
export function sambaProblems(range: Range): PlanProblem[] {
  const joined = guestsOf(range).filter(({ spec }) => domainRoleOf(spec));
  const [first] = joined;
  if (!first) return [];
  const problems: PlanProblem[] = [];
  const refuse = (loc: Loc, message: string, hint: string): void =>
    void problems.push({ code: 'domain-not-realized', loc, message, hint });
  const { forest, domains: [domain, ...others] = [] } = range.active_directory ?? {};
  if (!domain) {
    const message = `${quote(first.name)} has a domain's recipe, and the range declares no domain.`;
    refuse(
      [...first.loc, 'provisioning'],
      message,
      'Add "active_directory", or remove the recipe.',
    );
    return problems;
  }
  const at = ['active_directory', 'domains', 0];
  others.forEach(({ name, parent }, index) => {
    const kind = parent ? 'a child domain' : 'a second domain';
    const message = `${quote(name)} is ${kind}, and a forest on Samba has only one.`;
    refuse(['active_directory', 'domains', index + 1], message, 'Move its users into the first.');
  });
  if (domain.parent !== undefined || forest?.toLowerCase() !== domain.name.toLowerCase()) {
    const message = `${quote(domain.name)} is not its forest's root, and Samba has no child domains.`;
    refuse(at, message, 'Give "forest" the same name, and remove "parent".');
  }
  if (!DNS_NAME.test(domain.name)) {
    const message = `Samba cannot serve a domain called ${quote(domain.name)}.`;
    refuse([...at, 'name'], message, 'Use a DNS name with a dot, such as corp.example.');
  }
  if (!NETBIOS_NAME.test(domain.netbios)) {
    const message = `${quote(domain.netbios)} is not a NetBIOS name.`;
    refuse([...at, 'netbios'], message, 'Use at most 15 letters, digits and hyphens.');
  }
  if (!joined.some(({ name, spec }) => name === domain.dc && domainRoleOf(spec) === 'controller')) {
    const message = `${quote(domain.dc)} is the domain's controller, but no recipe makes it one.`;
    refuse([...at, 'dc'], message, `Add the recipe "${DOMAIN_RECIPES.controller}" to it.`);
  }
  for (const guest of joined) {
    const { name, loc, spec } = guest;
    const hostname = hostnameOf(guest).split('.')[0] ?? '';
    if (domainRoleOf(spec) === 'controller' && name !== domain.dc) {
      const message = `${quote(name)} would be a second controller, and these recipes set up one.`;
      refuse([...loc, 'provisioning'], message, `Use "${DOMAIN_RECIPES.member}" for it.`);
    }
    if (hostname.length > LONGEST_NETBIOS_NAME || hostname === domain.netbios.toLowerCase()) {
      const hint = "Give it a hostname of at most 15 characters that is not the domain's.";
      refuse([...loc, 'name'], `${quote(hostname)} cannot name a computer of this domain.`, hint);
    }
  }
  return problems;
}
