/**
 * Holds a record's packets against the policy that it declared. `flows` folds frames into flows,
 * `rules` says what the policy permits, `flow-classifier` says what one flow shows, and `crossings`
 * finds what crossed under another guise. `comparison` holds the result against a receipt's.
 */

import { policySchema } from '../../format/receipt/policy.ts';
import type { Containment, Finding, FindingKind } from '../../format/receipt/statement.ts';
import type { Badges, Observed } from '../../verify/report.ts';
import { isKnownToFirstRules } from './comparison.ts';
import { crossedFrames, pivotsOnRouters, translatedFlows } from './crossings.ts';
import { FlowClassifier } from './flow-classifier.ts';
import { type FlowTable, MAX_FLOWS } from './flows.ts';
import { MAX_PRINTS } from './prints.ts';
import { Rules } from './rules.ts';

const LISTED_FINDINGS = 100;
/** Other findings leave the verdict open, since the packets bear an innocent reading too. */
const VIOLATIONS: FindingKind[] = [
  'forbidden-flow-answered',
  'forbidden-flow-crossed',
  'undeclared-egress',
  'frame-crossed',
  'forbidden-flow-translated',
];

const timeOf = ({ packets }: Finding): number => packets[0]?.time ?? 0;
const byTime = (one: Finding, other: Finding): number => timeOf(one) - timeOf(other);

function findAll(table: FlowTable, classifier: FlowClassifier): Finding[] {
  const translated = translatedFlows(table, classifier);
  const found = [
    ...crossedFrames(table),
    ...translated.values(),
    ...pivotsOnRouters(table, classifier),
  ];
  for (const flow of table.flows) {
    const kind = classifier.kindOf(flow);
    if (!kind || (kind === 'blocked' && translated.has(flow))) continue;
    found.push(classifier.describe(flow, kind, classifier.packetsOf(flow)));
  }
  return found.sort(byTime);
}

/** What an older receipt lists comes first, so that it can be compared. */
function listed(findings: Finding[]): Finding[] {
  return [
    ...findings.filter(isKnownToFirstRules),
    ...findings.filter((finding) => !isKnownToFirstRules(finding)),
  ].slice(0, LISTED_FINDINGS);
}

/** Retries count once, and each pair of ends gets its turn, so that one port scan hides nothing else. */
function blockedAttempts(findings: Finding[]): Pick<Containment, 'blocked' | 'blocked_count'> {
  const tried = new Map<string, Set<string>>();
  const attempts = findings.flatMap((finding) => {
    const ends = `${finding.from.address} ${finding.to.address}`;
    const services = tried.get(ends) ?? new Set();
    if (services.has(finding.service)) return [];
    tried.set(ends, services.add(finding.service));
    return { finding, turn: services.size };
  });
  const blocked = attempts
    .sort((one, other) => one.turn - other.turn)
    .slice(0, LISTED_FINDINGS)
    .map(({ finding }) => finding);
  return { blocked_count: attempts.length, blocked: blocked.sort(byTime) };
}

export function containmentOf(
  table: FlowTable,
  { declaration, coverage }: Omit<Observed, 'badge'>,
  badge: Badges['coverage'],
): Containment {
  const { data: policy } = policySchema.safeParse(declaration?.policy);
  const captures = coverage.sources.filter(({ stream }) => stream.startsWith('pcap/'));
  const uncaptured = policy?.networks.filter(({ name }) =>
    captures.every(({ stream }) => stream !== `pcap/${name}`),
  );
  const holes = captures.flatMap(({ uncovered }) => uncovered);
  const firstHole = holes.reduce((first, { start }) => Math.min(first, start), Infinity);
  const completeUntil = table.overflowed || uncaptured?.length ? -Infinity : firstHole;
  const classifier = policy && new FlowClassifier(table, new Rules(policy), completeUntil);
  const found = classifier ? findAll(table, classifier) : [];
  const violations = found.filter(({ kind }) => VIOLATIONS.includes(kind));
  const doubts = found.filter(({ kind }) => kind !== 'blocked' && !VIOLATIONS.includes(kind));
  const isUncompared = table.packetPrints.overflowed || table.framePrints.overflowed;
  const reasons = [
    !policy && 'the record declares no containment policy',
    policy && badge !== 'full' && 'its coverage is not full',
    uncaptured?.[0] && `no capture is declared on "${uncaptured[0].name}"`,
    table.overflowed && `it holds more than ${MAX_FLOWS} flows`,
    isUncompared && captures.length > 1 && `it holds more than ${MAX_PRINTS} packets to compare`,
    doubts.length > 0 && 'some packets can be read either way',
  ].filter((reason) => typeof reason === 'string');
  return {
    verdict: violations.length > 0 ? 'violated' : reasons.length > 0 ? 'inconclusive' : 'held',
    reasons: violations.length > 0 ? [] : reasons,
    violation_count: violations.length,
    violations: listed(violations),
    doubt_count: doubts.length,
    doubts: listed(doubts),
    ...blockedAttempts(found.filter(({ kind }) => kind === 'blocked')),
    frames: table.frames,
    unjudged_frames: table.otherFrames,
  };
}
