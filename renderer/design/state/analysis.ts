import { StudioError } from '../../../core/base/errors.ts';
import { type Diagnostic, toDiagnostics } from '../../../core/model/definition/diagnostics.ts';
import { parseStudioFile, type StudioFile } from '../../../core/model/definition/studio-file.ts';
import {
  type RangeValidation,
  validateChallenges,
  validateCollectors,
  validateRange,
} from '../../../core/model/definition/validate.ts';
import {
  isMapping,
  readYaml,
  type YamlSource,
} from '../../../core/model/definition/yaml-source.ts';
import { addressBookOf } from '../../../core/model/edit/address-book.ts';
import { goalsOf, type OutlineGoal } from '../../../core/model/edit/challenge-operations.ts';
import { isSame } from '../../../core/model/edit/change.ts';
import { goalWarnings } from '../../../core/model/edit/goal-warnings.ts';
import type { Texts } from '../../../core/model/edit/history.ts';
import { networkWarnings } from '../../../core/model/edit/network-warnings.ts';
import { FILE_ROLES, type FileRole, type RangeTexts } from '../../../core/model/edit/operation.ts';
import { type Outline, outlineOf } from '../../../core/model/edit/outline.ts';
import { skeletonOf } from '../../../core/model/edit/skeleton.ts';
import {
  type PastAddresses,
  remembering,
  staleMentionFinder,
} from '../../../core/model/edit/stale-mentions.ts';
import { type CheckedStep, checkPath, pathFindings } from '../../../core/model/path/check-path.ts';
import type { Step } from '../../../core/model/path/step.ts';
import type { PlanProblem } from '../../../core/model/plan/allocation.ts';
import { type PlanOptions, planRange } from '../../../core/model/plan/plan.ts';
import { planProblems, runtimeProblems } from '../../../core/model/plan/realizable.ts';
import type { Plan } from '../../../core/model/plan/types.ts';
import type { Picture } from '../../topology/picture.ts';
import type { Problem } from './problem.ts';
import { sketchOf } from './sketch.ts';

/** What is wrong with a file that only a build would otherwise read. */
export type Flaw = Pick<Diagnostic, 'code' | 'message' | 'hint' | 'line'> & { file: string };

/** What an analysis takes from the rest of the range's folder. */
export interface Surroundings {
  goalTypes?: readonly string[];
  steps?: readonly Step[];
  flaws?: readonly Flaw[];
  /** Every other file that is open. */
  scripts?: Texts;
  /** range.yaml as it is on disk, whose addresses the scripts may still use. */
  savedRange?: string;
}

/** challenges.yaml as it was last readable. */
interface ChallengesOutline {
  source: YamlSource;
  goals: OutlineGoal[];
  isReadable: boolean;
}

interface Planning {
  /** Only while the text is valid. */
  plan: Plan | undefined;
  /** Why valid text has no plan. */
  unplannable: PlanProblem[];
}

/** Everything that the view derives from the texts. */
export interface Analysis extends Planning {
  texts: RangeTexts;
  scripts: Texts;
  pastAddresses: PastAddresses;
  validation: RangeValidation;
  problems: Problem[];
  /** The last that could be read; `isReadable` says whether that is the present text. */
  outline: Outline;
  isReadable: boolean;
  /** The last good picture. While `isStale`, the text has moved on from it. */
  picture: Picture;
  isStale: boolean;
  /** The last whose structure was right. */
  studio: StudioFile | undefined;
  studioSource: YamlSource;
  challenges: ChallengesOutline;
  /** The attack path's steps. Empty while the range is invalid. */
  path: CheckedStep[];
}

const UNFINISHED_LISTS = new Set<unknown>(['interfaces', 'hosts', 'networks']);

/** An error that a range has while it is being drawn, such as a router with one link so far. */
function isUnfinished({ code, loc }: Diagnostic, outline: Outline): boolean {
  if (code === 'attacker-no-foothold') return true;
  const isList = loc.length > 1 || Array.isArray(outline.data[String(loc[0])]);
  return code === 'invalid-type' && UNFINISHED_LISTS.has(loc.at(-1)) && isList;
}

function outlineChallenges(text: string, previous: Analysis | undefined): ChallengesOutline {
  if (previous?.texts.challenges === text) return previous.challenges;
  const source = readYaml(text);
  const isReadable = !source.findings.some(({ code }) => code === 'yaml-syntax');
  if (!isReadable && previous) return { ...previous.challenges, isReadable };
  return { source, goals: goalsOf(source.value), isReadable };
}

function addressesIn(range: string): PastAddresses {
  return remembering(new Map(), addressBookOf(outlineOf(readYaml(range).value)));
}

/** Mentions of addresses that nothing has, in the range's own files and in its scripts. */
function addressProblems(
  outline: Outline,
  past: PastAddresses,
  texts: RangeTexts,
  scripts: Texts,
): Problem[] {
  const find = staleMentionFinder(past, addressBookOf(outline));
  return [
    ...FILE_ROLES.flatMap((role) => find(texts[role], false).map((issue) => ({ ...issue, role }))),
    ...Object.entries(scripts).flatMap(([file, text]) =>
      find(text, file.startsWith('checks/')).map(
        (issue): Problem => ({ ...issue, role: 'script', file }),
      ),
    ),
  ];
}

/** Only a warning, since it stops no build that leaves that recipe or step out. */
function problemOf(flaw: Flaw): Problem {
  const place = { path: '(root)', loc: [], col: 1, offset: 0, length: 0 };
  return { ...flaw, ...place, role: 'script', severity: 'warning' };
}

export function fileOf(problem: Problem, names: Record<FileRole, string>): string {
  return problem.role === 'script' ? problem.file : names[problem.role];
}

/** The text that a problem was found in. */
export function textOf(problem: Problem, { texts, scripts }: Analysis): string {
  return problem.role === 'script' ? (scripts[problem.file] ?? '') : texts[problem.role];
}

function planOptionsOf({ images, runtime, containers }: Partial<StudioFile> = {}): PlanOptions {
  return { images, runtime, containers };
}

function tryPlan(...input: Parameters<typeof planRange>): Planning {
  try {
    return { plan: planRange(...input), unplannable: [] };
  } catch (error) {
    if (!(error instanceof StudioError)) throw error;
    const { code, message, hint } = error;
    // Running out of addresses is among the plan's problems, which are listed anyway.
    const unplannable = code === 'plan-too-large' ? [{ code, message, hint, loc: ['hosts'] }] : [];
    return { plan: undefined, unplannable };
  }
}

/**
 * Half-typed text would make the picture jump, so errors keep the last good one. With `redraw`,
 * as after an edit on the canvas, whatever can be read is drawn.
 */
export function analyse(
  texts: RangeTexts,
  previous: Analysis | undefined,
  redraw: boolean,
  {
    goalTypes = [],
    steps = [],
    flaws = [],
    scripts = {},
    savedRange = texts.range,
  }: Surroundings = {},
): Analysis {
  const isSameRange = previous?.texts.range === texts.range;
  const validation = isSameRange ? previous.validation : validateRange(texts.range);
  const { range, source, issues } = validation;
  const isReadable = isMapping(source.value) && !issues.some(({ code }) => code === 'yaml-syntax');
  const outline =
    previous && (isSameRange || !isReadable) ? previous.outline : outlineOf(source.value);

  // An error in range.yaml must not hide those of the files that refer to it.
  const named = validation.draft ?? (outline.nodes.size > 0 ? skeletonOf(outline) : undefined);
  const challenges = texts.challenges
    ? validateChallenges(texts.challenges, named, [...goalTypes])
    : undefined;
  const collectors = texts.collectors ? validateCollectors(texts.collectors, named) : undefined;
  const { source: studioSource, ...checked } = parseStudioFile(texts.studio, named);
  // A setting that names the wrong guest must not freeze the positions beside it.
  const studio = checked.studio ?? parseStudioFile(texts.studio).studio ?? previous?.studio;
  const outlined = outlineChallenges(texts.challenges, previous);
  const plansAlike =
    isSameRange &&
    !previous.isStale &&
    previous.texts.challenges === texts.challenges &&
    isSame(planOptionsOf(previous.studio), planOptionsOf(studio));
  const { plan, unplannable = [] } = plansAlike
    ? previous
    : range
      ? tryPlan(range, { ...planOptionsOf(studio), challenges: challenges?.challenges })
      : {};

  const refusals = (
    range ? [...unplannable, ...planProblems(range), ...runtimeProblems(range, plan)] : []
  ).map((refusal) => ({ ...refusal, severity: 'warning' as const }));
  const unplayable = outlined.isReadable
    ? goalWarnings(outlined.goals, plan, collectors ? collectors.collectors : [])
    : [];
  const doubts = range && plan ? networkWarnings(range, plan) : [];
  const setting = plan && { outline, plan, goals: outlined.goals, library: steps };
  const path = setting && studio?.path ? checkPath(studio.path, setting) : [];
  const remembered =
    previous?.pastAddresses ?? addressesIn(savedRange === texts.range ? '' : savedRange);
  const pastAddresses = remembering(remembered, addressBookOf(outline));
  const from = (role: FileRole, found: Diagnostic[] = []): Problem[] =>
    found.filter(({ code }) => code !== 'range-invalid').map((issue) => ({ ...issue, role }));
  const problems = [
    ...from('range', [...issues, ...toDiagnostics([...refusals, ...doubts], source)]),
    ...from('challenges', [
      ...(challenges?.issues ?? []),
      ...toDiagnostics(unplayable, outlined.source),
    ]),
    ...from('collectors', collectors?.issues),
    ...from('studio', [...checked.issues, ...toDiagnostics(pathFindings(path), studioSource)]),
    ...flaws.map(problemOf),
    ...addressProblems(outline, pastAddresses, texts, scripts),
  ];

  const known = {
    texts,
    scripts,
    pastAddresses,
    validation,
    problems,
    outline,
    isReadable,
    studio,
    studioSource,
    challenges: outlined,
    path,
  };
  if (plansAlike) return { ...previous, ...known };

  const errors = issues.filter(({ severity }) => severity === 'error');
  const draws = isReadable && (redraw || errors.every((error) => isUnfinished(error, outline)));
  const picture = draws || !previous ? sketchOf(known, plan, previous?.picture) : previous.picture;
  return { ...known, plan, unplannable, picture, isStale: !draws };
}
