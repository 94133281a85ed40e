import { type Finding, quote } from '../definition/diagnostics.ts';
import type { Plan } from '../plan/types.ts';
import type { OutlineGoal } from './challenge-operations.ts';
import { textAt } from './outline.ts';

/** The key that says where each type plants its secret. */
const PLANT_KEYS = new Map([
  ['flag', 'path'],
  ['exfiltrate', 'path'],
  ['execute', 'token_path'],
  ['control', 'secret_path'],
  ['privilege', 'secret_path'],
]);

/** Goals that are valid, but that a run would refuse. An author should hear of that before a build. */
export function goalWarnings(
  goals: readonly OutlineGoal[],
  plan: Pick<Plan, 'guests'> | undefined,
  collectors: readonly { name: string }[] | undefined,
): Finding[] {
  const findings: Finding[] = [];
  const planters = new Map<string, string>();
  for (const { loc, id, type, host = '', written } of goals) {
    const warn = (code: string, key: string, message: string, hint: string): void =>
      void findings.push({ code, severity: 'warning', loc: [...loc, key], message, hint });
    if (
      type === 'hijack' &&
      plan?.guests.some(({ name, kind }) => name === host && kind !== 'vm')
    ) {
      const message = `This goal reads the kernel log of ${quote(host)}, and a container has none.`;
      warn('goal-needs-vm', 'host', message, 'Make that guest run as a VM.');
    }
    const collector = textAt(written, ['collector']);
    if (collector && collectors?.every(({ name }) => name !== collector)) {
      const message = `Nothing exports the collector ${quote(collector)}.`;
      warn('observer-missing', 'collector', message, 'Add it to collectors.yaml.');
    }
    const key = PLANT_KEYS.get(type);
    const path = key && textAt(written, [key]);
    if (!key || !path) continue;
    const place = JSON.stringify([loc[1], host, path]);
    const other = planters.get(place);
    if (!path.startsWith('/') || path.endsWith('/')) {
      const message = `${quote(path)} is not a file's absolute path.`;
      warn('plant-path-invalid', key, message, 'Write it like /root/flag.txt.');
    } else if (other !== undefined) {
      warn(
        'plant-path-shared',
        key,
        `The goal ${quote(other)} plants there too.`,
        'Give each its own path.',
      );
    } else planters.set(place, id);
  }
  return findings;
}
