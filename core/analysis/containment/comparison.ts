/** Whether what a receipt claims is what its record gives. */

import {
  type Containment,
  type Finding,
  type Findings,
  RULES_VERSION,
} from '../../format/receipt/statement.ts';
import { canonicalJson } from '../../format/record/canonical-json.ts';

const FIRST_KINDS: Finding['kind'][] = [
  'forbidden-flow-answered',
  'forbidden-flow-crossed',
  'undeclared-egress',
  'unexplained-answer',
  'unconfirmed-drop',
];

/** The first rules passed over fragments, and took DHCP on two segments for one flow. */
export const isKnownToFirstRules = ({ kind, service, from }: Finding): boolean =>
  FIRST_KINDS.includes(kind) && !service.endsWith('fragments') && from.address !== '0.0.0.0';

const isSame = (one: unknown, other: unknown): boolean =>
  canonicalJson(one) === canonicalJson(other);

function followsFromItsFindings({ containment, coverage }: Findings): boolean {
  const { verdict, violation_count, doubt_count } = containment;
  if (violation_count > 0) return verdict === 'violated';
  return verdict === (doubt_count > 0 || coverage !== 'full' ? 'inconclusive' : 'held');
}

function bearsOutFirstRules(found: Containment, claim: Findings): boolean {
  const lists = ({ violations, doubts }: Containment): Finding[][] => [violations, doubts];
  const shared = (containment: Containment): Finding[][] =>
    lists(containment).map((list) => list.filter(isKnownToFirstRules));
  const claimed = claim.containment;
  if (found.frames !== claimed.frames || !isSame(shared(found), shared(claimed))) return false;
  if (found.verdict === claimed.verdict) return true;
  // An honest signer's verdict differs from today's only by what its rules judged otherwise.
  const rulesMatter = ![found, claimed].flatMap(lists).flat().every(isKnownToFirstRules);
  const owns = claimed.violation_count >= claimed.violations.length;
  return rulesMatter && owns && followsFromItsFindings(claim);
}

export function bearsOut(found: Findings, claim: Findings, rules: number): boolean {
  if (!isSame({ ...found, containment: null }, { ...claim, containment: null })) return false;
  if (rules < RULES_VERSION) return bearsOutFirstRules(found.containment, claim);
  // A reason's wording may change between versions without any finding changing.
  return isSame({ ...found.containment, reasons: [] }, { ...claim.containment, reasons: [] });
}
