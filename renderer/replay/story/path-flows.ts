import type { Story } from '../../../core/analysis/story/types.ts';
import type { Flow } from '../../topology/arrows.ts';
import { type Mark, summarize } from '../../topology/picture.ts';

const MOST_ATTEMPTS = 8;
const LABEL_CHARACTERS = 12;

export type TimedFlow = Flow & { wall: number };

/** One arrow for each hop of the way there, and a dim one for what else was tried between two guests. */
export function pathFlows({ steps, attempts }: Story): TimedFlow[] {
  const flows = new Map<string, TimedFlow>();
  for (const { hop, wall } of steps) {
    const key = `${hop?.from} ${hop?.to}`;
    if (!hop || hop.isReturn || hop.from === hop.to || flows.has(key)) continue;
    flows.set(key, {
      from: hop.from,
      to: hop.to,
      kind: 'hop',
      label: `${flows.size + 1} · port ${hop.port}`,
      wall,
    });
  }
  for (const { from, to, outcome, ports, wall } of attempts.slice(0, MOST_ATTEMPTS)) {
    const label = summarize(ports.map(String), LABEL_CHARACTERS);
    flows.set(`${from} ${to} ${outcome}`, { from, to, kind: outcome, label, wall });
  }
  return [...flows.values()];
}

export function pathMarks({ steps }: Story, until: number): Map<string, Mark> {
  const marks = new Map<string, Mark>();
  for (const { kind, guest, wall } of steps) {
    if (guest && wall <= until && kind === 'file')
      marks.set(guest, { tone: 'ok', text: 'secret read' });
  }
  return marks;
}
