/** What happened to a range during a challenge that whoever reads its score should know. */

import type { StreamName } from '../format/streams/lines.ts';
import type { OracleEvent } from '../format/streams/player.ts';
import { type Evidence, linesOf } from './evidence.ts';

export const INTERVENTION_STREAMS: StreamName[] = ['session', 'limits', 'oracle'];

const OPERATOR_DEEDS: Partial<Record<OracleEvent['event'], string>> = {
  'exec-start': 'ran a command',
  read: 'read a file',
  write: 'wrote a file',
  reach: 'sent test traffic',
};

/** A sentence each, with no repeats. */
export async function interventions(evidence: Pick<Evidence, 'read'>): Promise<string[]> {
  const restarts = linesOf(await evidence.read('session'))
    .filter(({ event }) => event === 're-pinned')
    .map(({ guest }) => `"${guest}" restarted during the challenge.`);
  const stops = linesOf(await evidence.read('limits')).map(
    ({ guest }) => `"${guest}" was stopped for writing more than its "disk_gb".`,
  );
  const deeds = linesOf(await evidence.read('oracle')).flatMap((line) => {
    const where = 'guest' in line ? ` in "${line.guest}"` : '';
    const deed = OPERATOR_DEEDS[line.event];
    return deed ? `An operator ${deed}${where} during the challenge.` : [];
  });
  return [...new Set([...restarts, ...stops, ...deeds])];
}
