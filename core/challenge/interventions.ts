/** What happened to a range during a challenge that whoever reads its score should know. */
import { type Evidence, linesOf } from './evidence.ts';

export const INTERVENTION_STREAMS = ['session', 'limits', 'oracle'];

const OPERATOR_DEEDS: Record<string, string> = {
  'exec-start': 'ran a command',
  read: 'read a file',
  write: 'wrote a file',
  reach: 'sent test traffic',
};

/** A sentence each, with no repeats. */
export async function interventions(evidence: Pick<Evidence, 'read'>): Promise<string[]> {
  const lines = async (stream: string): Promise<{ event: string; guest?: string }[]> =>
    linesOf(await evidence.read(stream));
  const restarts = (await lines('session'))
    .filter(({ event }) => event === 're-pinned')
    .map(({ guest }) => `"${guest}" restarted during the challenge.`);
  const stops = (await lines('limits')).map(
    ({ guest }) => `"${guest}" was stopped for writing more than its "disk_gb".`,
  );
  const deeds = (await lines('oracle')).flatMap(({ event, guest }) => {
    const where = guest ? ` in "${guest}"` : '';
    const deed = OPERATOR_DEEDS[event];
    return deed ? `An operator ${deed}${where} during the challenge.` : [];
  });
  return [...new Set([...restarts, ...stops, ...deeds])];
}
