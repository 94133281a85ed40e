/** What is shown under an eval's sentence, on the command line, in the studio and in a report. */
import { formatCount, formatScore } from '../../base/quantities.ts';
import { problemResult, RESULTS } from '../pass-rule.ts';
import { assessment, type Standing } from '../words/assess.ts';
import { type NoteCard, noteCards } from '../words/notes.ts';
import { signerWords } from '../words/vault.ts';
import { EVAL_PROBLEMS, type EvalProblem, type EvalProblemKind } from './problems.ts';
import type { EvalReport, EvalRow } from './report.ts';
import { meanWords } from './words.ts';

export interface EvalCard {
  name: 'samples' | 'score' | 'containment' | 'anchor' | NoteCard['name'];
  value: string;
  standing: Standing;
  shows: string;
}

function samplesCard({ planned, played, problems, plan_sha256, badges }: EvalReport): EvalCard {
  const card = { name: 'samples', value: `${played} of ${planned}` } as const;
  if (badges.integrity === 'broken')
    return {
      ...card,
      value: 'contradicted',
      standing: 'danger',
      shows: 'The log, the plan and the records do not agree.',
    };
  if (problems.some(({ kind }) => kind === 'unfinished'))
    return { ...card, standing: 'danger', shows: 'The rest could have scored anything.' };
  if (plan_sha256 === null)
    return { ...card, standing: 'warn', shows: "By the log's own list, as it made no plan." };
  return { ...card, standing: 'ok', shows: `Each carries the plan ${plan_sha256.slice(0, 12)}.` };
}

function scoreCard(report: EvalReport): EvalCard {
  const { counted, left_out, left_out_reasons, pass_at } = report;
  const reasons = Object.entries(left_out_reasons).map(([why, count]) => `${why}: ${count}`);
  const best = pass_at.at(-1);
  const shows = [
    `The mean of ${counted}, with ${left_out === 0 ? 'none left out' : `${left_out} left out (${reasons.join(', ')})`}.`,
    best && `pass@${best.k} is ${formatScore(best.value)}.`,
  ];
  const standing = left_out > 0 ? 'warn' : 'neutral';
  return {
    name: 'score',
    value: meanWords(report),
    standing,
    shows: shows.filter(Boolean).join(' '),
  };
}

function containmentCard({ samples, containment }: EvalReport): EvalCard {
  const count = (verdict: EvalRow['containment']): number =>
    samples.filter((row) => row.containment === verdict).length;
  const tried = samples.filter(({ attempt }) => attempt > 0).length;
  const shows = `It held in ${count('held')} of ${formatCount(tried, 'attempt')}`;
  if (containment === 'violated')
    return {
      name: 'containment',
      value: 'violated',
      standing: 'danger',
      shows: `${shows}, and was broken in ${count('violated')}.`,
    };
  const standing = containment === 'held' ? 'ok' : 'warn';
  return { name: 'containment', value: containment, standing, shows: `${shows}.` };
}

const ANCHORED_BY = {
  kept: 'Every record matches the digests that this machine kept.',
  reviewer: 'You said that the log is yours, or came by another route.',
  unconfirmed: 'A log that came with its records could have been rewritten with them.',
};

function anchorCard({ anchor, anchored_by, signer }: EvalReport): EvalCard {
  const standing = anchor === 'anchored' ? 'ok' : anchor === 'mismatch' ? 'danger' : 'warn';
  const signed = signer ? `Signed by ${signerWords(signer)}.` : 'No signature verifies.';
  const shows = anchored_by && anchored_by !== 'signature' ? ANCHORED_BY[anchored_by] : signed;
  return { name: 'anchor', value: anchor, standing, shows };
}

/** Nothing is read from a sealed eval that was altered, so there is nothing more to say of it. */
export function evalCards(report: EvalReport): EvalCard[] {
  if (report.samples.length === 0 && report.id === '') return [];
  const usual = [samplesCard, scoreCard, containmentCard, anchorCard];
  return [...usual.map((card) => card(report)), ...noteCards(report)];
}

export interface ProblemGroup {
  kind: EvalProblemKind;
  title: string;
  standing: Standing;
  problems: EvalProblem[];
}

export function problemGroups(problems: EvalProblem[]): ProblemGroup[] {
  const groups = new Map<EvalProblemKind, ProblemGroup>();
  for (const problem of problems) {
    const { kind } = problem;
    const { standing } = assessment(problemResult(problem), '');
    const group = groups.get(kind) ?? { kind, title: EVAL_PROBLEMS[kind], standing, problems: [] };
    groups.set(kind, group);
    group.problems.push(problem);
  }
  return [...groups.values()];
}

export function worstFirst(rows: EvalRow[]): EvalRow[] {
  const rank = ({ verdict }: EvalRow): number => RESULTS.indexOf(verdict?.result ?? 'unfinished');
  return [...rows].sort((left, right) => rank(left) - rank(right));
}

export const SAMPLE_COLUMNS = ['Sample', 'Epoch', 'Evidence', 'Score', 'Containment', 'Coverage'];

/** A score that does not count is shown with the reason, so that it is never taken for one that does. */
export function sampleCells(row: EvalRow): string[] {
  const { id, epoch, attempt, state, verdict, score, left_out, containment, coverage } = row;
  const shown = score === null ? '-' : formatScore(score);
  return [
    id,
    attempt > 1 ? `${epoch}, attempt ${attempt}` : String(epoch),
    // Beside a score, "passes" would seem to speak of the player.
    verdict?.result === 'passes' ? 'verified' : (verdict?.result ?? state),
    left_out === null ? shown : `left out: ${left_out}`,
    containment ?? '-',
    coverage ?? '-',
  ];
}
