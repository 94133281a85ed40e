import { Users } from 'lucide-react';
import { type Outline, textAt } from '../../../core/model/edit/outline.ts';
import type { CheckedStep } from '../../../core/model/path/check-path.ts';
import { domainRoleIn } from '../../../core/model/path/footing.ts';
import { DOMAIN_LOC } from '../../../core/model/path/render-step.ts';
import type { Flow } from '../../topology/arrows.ts';
import type { Mark } from '../../topology/picture.ts';
import type { Tone } from '../../ui/index.ts';
import type { Overlay } from '../reach/overlay.ts';
import type { Outcome } from './outcomes.ts';

/** More lines than this are a tangle, and the members' cards name the domain anyway. */
const MOST_JOINS_DRAWN = 6;
const WORST_FIRST: Tone[] = ['danger', 'warn', 'neutral', 'info', 'ok'];
const ARROW_KINDS: Partial<Record<Outcome['word'], Flow['kind']>> = {
  passed: 'allow',
  failed: 'deny',
  broken: 'deny',
};

function markOf(own: (CheckedStep & Outcome)[]): Mark {
  const [worst] = [...own].sort(
    (a, b) => WORST_FIRST.indexOf(a.tone) - WORST_FIRST.indexOf(b.tone),
  );
  const { tone = 'info', word, number, step } = worst ?? {};
  const all = `${own.length > 1 ? 'steps' : 'step'} ${own.map((one) => one.number).join(', ')}`;
  if (tone === 'warn') return { tone, text: `shortcut to step ${number}` };
  if (word === 'not proven') return { tone, text: own.length > 1 ? all : `${number} ${step}` };
  return { tone, text: word === 'passed' ? `${all} passed` : `step ${number} ${word}` };
}

export function pathOverlay(
  steps: readonly CheckedStep[],
  outcomes: Outcome[],
  reached: string,
): Overlay {
  const all = steps.map((step, index) => ({ ...step, ...(outcomes[index] as Outcome) }));
  const flows = new Map<string, Flow>();
  const draw = (
    from: string,
    to: string,
    kind: Flow['kind'],
    label: string,
    number: number,
  ): void => {
    const earlier = flows.get(`${from} ${to} ${kind}`)?.label;
    if (from !== to)
      flows.set(`${from} ${to} ${kind}`, {
        from,
        to,
        kind,
        label: `${earlier ? `${earlier},` : label} ${number}`,
      });
  };
  for (const { from, to, word, number, shortcut } of all) {
    draw(from, to, ARROW_KINDS[word] ?? 'hop', 'step', number);
    if (shortcut && shortcut.from !== from)
      draw(shortcut.from, to, 'shortcut', 'shortcut to', number);
  }
  const hosts = new Set(all.map(({ to }) => to));
  return {
    caption: `Drag from the + of ${reached} to a host, to add a step`,
    marks: new Map([...hosts].map((host) => [host, markOf(all.filter(({ to }) => to === host))])),
    flows: [...flows.values()],
  };
}

/** The controller, and a line to it from each member. */
export function domainDrawing(outline: Outline): { marks: Map<string, Mark>; flows: Flow[] } {
  const [name, controller] = ['name', 'dc'].map((key) =>
    textAt(outline.data, [...DOMAIN_LOC, key]),
  );
  if (!name || !controller) return { marks: new Map(), flows: [] };
  const members = outline.guests.filter((guest) => domainRoleIn(outline, guest.name) === 'member');
  const mark = (text: string): Mark => ({ tone: 'info', text, icon: Users });
  return {
    marks: new Map([
      [controller, mark(`DC ${name}`)],
      ...members.map((one) => [one.name, mark(name)] as const),
    ]),
    flows:
      members.length > MOST_JOINS_DRAWN
        ? []
        : members.map((one) => ({ from: one.name, to: controller, kind: 'join', label: 'joined' })),
  };
}
