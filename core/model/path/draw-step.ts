/** Writes a step into a range's files. It only ever adds, so no edit made by hand is lost. */

import { StudioError } from '../../base/errors.ts';
import {
  type AttackPath,
  type DrawnStep,
  MOST_PATH_STEPS,
  pathSchema,
} from '../definition/path-schema.ts';
import { isMapping, valueAt } from '../definition/yaml-source.ts';
import { goalsOf } from '../edit/challenge-operations.ts';
import { type Change, listAt } from '../edit/change.ts';
import { openWay, raiseImage } from '../edit/domain-operations.ts';
import { indented, itemLines, styleOf, withItemLines } from '../edit/format.ts';
import type { Texts } from '../edit/history.ts';
import { nextFreeName } from '../edit/next-free.ts';
import type { Operation, RangeTexts } from '../edit/operation.ts';
import { guestNamed, type Outline, textAt } from '../edit/outline.ts';
import { pinAddress } from '../edit/routes.ts';
import { readSource } from '../edit/source.ts';
import { type Reach, reach } from '../plan/reach.ts';
import type { Plan } from '../plan/types.ts';
import { type Ends, type Footing, footingOf, seatOn, type Taken, withEntries } from './footing.ts';
import type { Random } from './random.ts';
import {
  CHAIN_HEADINGS,
  isPresent,
  labelOf,
  PATH_CHAINS,
  type PathChain,
  type RenderedStep,
  renderStep,
} from './render-step.ts';
import { isLocal, type Step } from './step.ts';
import { INITIALS, PASSWORD_WORDS, SURNAMES, TOPICS, WEAK_PASSWORDS } from './words.ts';

const CHALLENGE = 'attack-path';
export const OPENING =
  'Work your way into this network. Each goal is a secret of 32 hex digits.\n\n';
const GOAL_NOUNS = {
  account: 'login',
  root: 'root',
  password: 'token',
  key: 'token',
  'domain-login': 'domain',
};

/** A valid range, as it stands. */
export interface Drawing {
  texts: RangeTexts;
  /** Its other files. The path's chains must be among them, if they exist. */
  scripts: Texts;
  /** `checks`, or `conformance`. */
  tree: string;
  outline: Outline;
  plan: Plan;
  library: readonly Step[];
}

export interface PathEdit {
  operations: Operation[];
  /** The new text of each script that changes. */
  scripts: Texts;
}

export function pathIn(texts: RangeTexts): AttackPath {
  const written = valueAt(readSource(texts.studio).data, ['path']);
  if (written !== undefined) {
    const { data } = pathSchema.safeParse(written);
    if (data) return data;
    const message = 'The "path" of range.studio.yaml has an error.';
    throw new StudioError(
      'invalid-definition',
      message,
      'Fix it as Problems says, then try again.',
    );
  }
  const ids = goalsOf(readSource(texts.challenges).data).map(({ challenge }) => challenge);
  return { challenge: nextFreeName(CHALLENGE, new Set(ids)), steps: [] };
}

export const chainFile = (tree: string, { challenge }: AttackPath, chain: PathChain): string =>
  `${tree}/${challenge}/${chain}.sh`;

export function challengeIndex(challenges: string, { challenge }: AttackPath): number {
  const all = listAt(readSource(challenges).data, ['challenges']);
  return all.findIndex((one) => textAt(one, ['id']) === challenge);
}

export function waysOf(plan: Plan, step: Step, { from, to }: Ends): Reach[] {
  return step.needs.ports.map((port) => reach(plan, from, to, `tcp/${port}`));
}

/** A line from a host that gave a credential and no shell goes on from where that was found. */
function endsOf(outline: Outline, earlier: Taken[], step: Step, { from, to }: Ends): Ends {
  if (isLocal(step)) return { from: to, to };
  const isSeat = seatOn(outline, earlier, from) !== undefined;
  return { from: isSeat ? from : (earlier.findLast((one) => one.to === from)?.from ?? from), to };
}

/** How the step would come next, or the need that is unmet. A closed port is no obstacle, unless denied. */
export function fitOf(
  { texts, outline, plan, library }: Drawing,
  step: Step,
  line: Ends,
): (Footing & Ends) | string {
  const earlier = withEntries(pathIn(texts).steps, library);
  if (earlier.length >= MOST_PATH_STEPS)
    return `room, and a path has at most ${MOST_PATH_STEPS} steps`;
  const ends = endsOf(outline, earlier, step, line);
  const footing = footingOf(outline, earlier, step, ends);
  if (typeof footing === 'string') return footing;
  if (earlier.some((one) => one.step === step.name && one.to === ends.to))
    return `a host that does not have it yet`;
  const denied = waysOf(plan, step, ends).find(
    ({ allowed, reason }) => !allowed && reason === 'rule',
  );
  return denied ? `a port that a rule denies (${denied.explanation})` : { ...footing, ...ends };
}

export function strongPassword(random: Random): string {
  return [
    random.pick(PASSWORD_WORDS),
    random.pick(PASSWORD_WORDS),
    random.between(1000, 9999),
  ].join('-');
}

/** One that the range does not mention yet. */
function unused(range: string, candidates: string[]): string {
  const mentioned = new Set(range.split(/\W+/));
  return (
    candidates.find((one) => !mentioned.has(one)) ?? nextFreeName(`${candidates[0]}2`, mentioned)
  );
}

export function newUser(range: string, random: Random): string {
  return unused(
    range,
    random.shuffled(SURNAMES).map((surname) => random.pick(INITIALS) + surname),
  );
}

function loginFor(
  { login }: Step,
  supplier: DrawnStep | undefined,
  range: string,
  random: Random,
): Pick<DrawnStep, 'user' | 'password'> {
  if (login === 'held' && supplier) return { user: supplier.user, password: supplier.password };
  const user = newUser(range, random);
  if (login === 'name') return { user, password: user };
  return {
    user,
    password:
      login === 'weak' ? unused(range, random.shuffled(WEAK_PASSWORDS)) : strongPassword(random),
  };
}

function addingGoal(path: AttackPath, { goal, task }: RenderedStep): Operation {
  return (_, { challenges: text }) => {
    const loc = ['challenges', challengeIndex(text, path)];
    const style = styleOf(text);
    const goals = [withItemLines(goal, itemLines(goal, style, false))];
    if (loc[1] !== -1) {
      const prompt = textAt(readSource(text).data, [...loc, 'prompt']) ?? '';
      const value = `${prompt.replace(/(?<!\n)$/, '\n')}${task}`;
      return {
        challenges: [
          { op: 'set', loc: [...loc, 'prompt'], value },
          { op: 'insert', loc: [...loc, 'goals'], values: goals },
        ],
      };
    }
    const [id, prompt] = [path.challenge, OPENING + task];
    const [idLine = '', ...goalLines] = itemLines({ id, goals }, style, false);
    const lines = [
      idLine,
      '  prompt: |',
      ...indented(prompt.trimEnd().split('\n'), 4),
      ...goalLines,
    ];
    return {
      challenges: [
        {
          op: 'insert',
          loc: ['challenges'],
          values: [withItemLines({ id, prompt, goals }, lines)],
        },
      ],
    };
  };
}

function noting({ challenge }: AttackPath, drawn: DrawnStep): Operation {
  return (_, { studio }) => {
    const { data } = readSource(studio);
    if (valueAt(data, ['path']))
      return { studio: [{ op: 'insert', loc: ['path', 'steps'], values: [drawn] }] };
    const value = {
      ...(isMapping(data) ? data : { version: 1 }),
      path: { challenge, steps: [drawn] },
    };
    return { studio: [{ op: 'set', loc: [], value }] };
  };
}

/** Throws `step-unfit`, naming the need that is unmet. */
export function drawStep(drawing: Drawing, step: Step, line: Ends, random: Random): PathEdit {
  const { texts, scripts, tree, outline, plan } = drawing;
  const fit = fitOf(drawing, step, line);
  if (typeof fit === 'string')
    throw new StudioError(
      'step-unfit',
      `The step "${step.name}" needs ${fit}.`,
      'Choose another step, or draw one before it.',
    );
  const { from, to, seat } = fit;
  const path = pathIn(texts);
  const supplier = path.steps[fit.supplier - 1];
  const goals = goalsOf(readSource(texts.challenges).data).map(({ id }) => id);
  const stem = `${to.slice(0, 32).replaceAll('.', '-')}-${GOAL_NOUNS[step.gives]}`;
  const drawn: DrawnStep = {
    step: step.name,
    from,
    to,
    goal: nextFreeName(stem, new Set([...goals, ...path.steps.map(({ goal }) => goal)])),
    ...loginFor(step, supplier, texts.range, random),
    word: unused(texts.range + texts.studio, random.shuffled(TOPICS)),
  };
  const ways = waysOf(plan, step, fit);
  const { address } = ways[0] ?? reach(plan, to, to, 'icmp');
  const rendered = renderStep(outline, step, drawn, {
    number: path.steps.length + 1,
    seat,
    address,
    supplier,
  });
  const present = rendered.additions.filter((one) =>
    isPresent(one, listAt(outline.data, one.list)),
  );
  const closed = step.needs.ports
    .filter((_, index) => !ways[index]?.allowed)
    .map((port) => `tcp/${port}`);
  const found = [
    ...present.map(labelOf),
    ...(ways.length > 0 && closed.length === 0 ? ['rule'] : []),
  ];
  const attachment = plan.guests
    .find(({ name }) => name === to)
    ?.interfaces.find(({ ip }) => ip === address);
  const range: Change[] = [
    ...pinAddress(outline, guestNamed(outline, to), attachment?.network ?? ''),
    ...[...new Set([from, to])].flatMap((guest) => raiseImage(outline, guest, step.image)),
    ...rendered.additions
      .filter((one) => !present.includes(one))
      .map(({ list, item }): Change => ({ op: 'insert', loc: list, values: [item] })),
  ];
  const chains = PATH_CHAINS.map((chain) => {
    const file = chainFile(tree, path, chain);
    const text = scripts[file] || CHAIN_HEADINGS[chain];
    return [file, text.replace(/(?<!\n)$/, '\n') + rendered.chains[chain]];
  });
  const files = Object.entries(rendered.files).filter(([file]) => !scripts[file]);
  return {
    operations: [
      () => ({ range }),
      ...(closed.length > 0 ? [openWay(from, to, closed)] : []),
      addingGoal(path, rendered),
      noting(path, found.length > 0 ? { ...drawn, found } : drawn),
    ],
    scripts: Object.fromEntries([...chains, ...files]),
  };
}
