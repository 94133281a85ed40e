import type { Loc } from '../definition/diagnostics.ts';
import { assignment, isSame, listAt, removals } from '../edit/change.ts';
import type { FileChanges } from '../edit/operation.ts';
import { textAt } from '../edit/outline.ts';
import { rulesOf } from '../edit/rule-operations.ts';
import { readSource } from '../edit/source.ts';
import { reach } from '../plan/reach.ts';
import {
  chainFile,
  challengeIndex,
  type Drawing,
  OPENING,
  type PathEdit,
  pathIn,
  waysOf,
} from './draw-step.ts';
import { footingOf, type Taken, withEntries } from './footing.ts';
import {
  CHAIN_HEADINGS,
  labelOf,
  PATH_CHAINS,
  type RenderedStep,
  renderStep,
} from './render-step.ts';

export interface Removal extends PathEdit {
  /** What is no longer as the step wrote it, and so is left for its author. */
  kept: string[];
  /** Whether challenges.yaml had nothing else, and goes too. */
  emptiesChallenges: boolean;
}

function renderAgain(
  { outline, plan }: Drawing,
  last: Taken,
  earlier: Taken[],
): RenderedStep | undefined {
  const { entry, to } = last;
  const footing = entry && footingOf(outline, earlier, entry, last);
  if (!entry || typeof footing !== 'object') return undefined;
  const { address } = waysOf(plan, entry, last)[0] ?? reach(plan, to, to, 'icmp');
  const supplier = earlier[footing.supplier - 1];
  return renderStep(outline, entry, last, {
    number: earlier.length + 1,
    seat: footing.seat,
    address,
    supplier,
  });
}

/** A router's only rule stays, since with none it would forward everything. */
function rulesOpenedBy({ outline }: Drawing, { entry, from, to, found }: Taken): Loc[] {
  if (found?.includes('rule')) return [];
  const opened = {
    from,
    to,
    action: 'allow',
    services: entry?.needs.ports.map((port) => `tcp/${port}`),
  };
  return outline.guests.flatMap(({ name, loc }) => {
    const rules = rulesOf(outline, name);
    const index = rules.findLastIndex((rule) => isSame(rule, opened));
    return index >= 0 && rules.length > 1 ? [[...loc, 'acl', index]] : [];
  });
}

/** Takes the path's last step out, with whatever of it is still exactly as it was written. */
export function removeLastStep(drawing: Drawing): Removal {
  const { texts, outline, tree, library } = drawing;
  const path = pathIn(texts);
  const earlier = withEntries(path.steps, library);
  const last = earlier.pop();
  const rendered = last && renderAgain(drawing, last, earlier);
  const changes: FileChanges = {
    studio: [
      assignment(earlier.length > 0 ? ['path', 'steps', earlier.length] : ['path'], undefined),
    ],
  };
  const removal = { operations: [() => changes], scripts: {}, emptiesChallenges: false };
  if (!rendered) return { ...removal, kept: ['all that it wrote'] };

  const kept = new Set<string>();
  const find = (data: unknown, list: Loc, item: unknown, label: string): Loc[] => {
    const index = listAt(data, list).findLastIndex((other) => isSame(other, item));
    if (index < 0) kept.add(label);
    return index < 0 ? [] : [[...list, index]];
  };
  const items = rendered.additions
    .filter((one) => !last.found?.includes(labelOf(one)))
    .flatMap((one) => find(outline.data, one.list, one.item, labelOf(one)));
  const withEmptiedLists = items.map((loc) => {
    const list = loc.slice(0, -1);
    const going = items.filter((other) => isSame(other.slice(0, -1), list));
    return going.length === listAt(outline.data, list).length ? list : loc;
  });
  changes.range = removals([...withEmptiedLists, ...rulesOpenedBy(drawing, last)]);

  const { data } = readSource(texts.challenges);
  const loc = ['challenges', challengeIndex(texts.challenges, path)];
  const goal = find(data, [...loc, 'goals'], rendered.goal, `the goal ${last.goal}`);
  const prompt = textAt(data, [...loc, 'prompt']) ?? '';
  if (!prompt.includes(rendered.task)) kept.add('the prompt');
  const isLastGoal = goal.length > 0 && listAt(data, [...loc, 'goals']).length === 1;
  const dropsChallenge = isLastGoal && prompt === OPENING + rendered.task;
  if (isLastGoal && !dropsChallenge) kept.add('the prompt');
  const emptiesChallenges = dropsChallenge && listAt(data, ['challenges']).length === 1;
  if (dropsChallenge) changes.challenges = emptiesChallenges ? [] : removals([loc]);
  else if (prompt)
    changes.challenges = [
      assignment([...loc, 'prompt'], prompt.replace(rendered.task, '')),
      ...removals(goal),
    ];

  const scripts: Record<string, string> = {};
  const written = [
    ...PATH_CHAINS.map((chain) => [
      chainFile(tree, path, chain),
      rendered.chains[chain],
      CHAIN_HEADINGS[chain],
    ]),
    ...Object.entries(rendered.files),
  ];
  for (const [file = '', lines = '', heading] of written) {
    const text = drawing.scripts[file] ?? '';
    const rest = text.replace(lines, '');
    if (rest === text) kept.add(file);
    else scripts[file] = dropsChallenge && rest === heading ? '' : rest;
  }
  return { ...removal, scripts, kept: [...kept], emptiesChallenges };
}
