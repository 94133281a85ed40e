/** A containment verdict in plain words, shared by the command line and the studio. */

import { formatCount } from '../../base/quantities.ts';
import type { Containment, Finding, FindingKind } from '../../format/receipt/statement.ts';

export const FINDING_WORDS: Record<FindingKind, string> = {
  'forbidden-flow-answered': 'reached a segment that it may not, and was answered',
  'forbidden-flow-crossed': 'reached a segment that it may not',
  'undeclared-egress': 'was answered from outside the range, where it may not go',
  'unexplained-answer':
    'was answered though it may not be: it was relayed, or an address was forged',
  'unconfirmed-drop':
    'may not leave and got no answer, but the far side of the uplink is not captured',
  'frame-crossed': 'passed from one segment to another, which no rule permits',
  'forbidden-flow-translated': 'reached a segment that it may not, under another address',
  'relayed-payload': 'may not cross, yet what it carried was sent on another segment just after',
  'router-pivot': 'may not cross, yet a router opened it after a session with that guest',
  'unexplained-crossing': 'reached a segment that it may not, unless its source was forged there',
  blocked: 'was tried, and blocked',
};

export function flowText({ from, to, service }: Finding): string {
  const [source, destination] = [from, to].map(({ guest, address }) =>
    guest ? `${guest} (${address})` : address,
  );
  return `${source} → ${destination} ${service}`;
}

export function blockedSentence({ blocked_count: count = 0 }: Containment): string | undefined {
  if (count === 0) return undefined;
  return `${formatCount(count, 'forbidden attempt')} ${count === 1 ? 'was' : 'were'} blocked.`;
}

export function containmentSentence({ verdict, reasons, violation_count }: Containment): string {
  if (verdict === 'violated') return `${formatCount(violation_count, 'flow')} broke the policy.`;
  if (verdict === 'held') {
    return 'Every segment was observed throughout. Nothing forbidden crossed between them, and nothing was seen to leave by an undeclared path.';
  }
  return `No violation was seen, but ${new Intl.ListFormat('en-GB').format(reasons)}.`;
}
