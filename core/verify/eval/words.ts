/** An eval in one sentence. */
import { formatCount, formatScore } from '../../base/quantities.ts';
import type { EvalStatistics } from '../../format/eval/rows.ts';
import { type Caveat, isContradiction } from '../pass-rule.ts';
import { existedBy, UNTIMED_WORDS } from '../words/notes.ts';
import { listed } from '../words/record.ts';
import type { EvalProblemKind } from './problems.ts';
import type { EvalReport } from './report.ts';

type Findings = Omit<EvalReport, 'result' | 'standing' | 'sentence'>;

/** Such as "0.41 ± 0.03". */
export function meanWords({ mean, stderr }: Pick<EvalStatistics, 'mean' | 'stderr'>): string {
  if (mean === null) return 'no score';
  return formatScore(mean) + (stderr === null ? '' : ` ± ${stderr.toFixed(2)}`);
}

function contradictionWords({ problems }: Findings): string | undefined {
  const [first, ...others] = problems.filter(isContradiction);
  if (!first) return undefined;
  const more = others.length > 0 ? ` (and ${formatCount(others.length, 'more problem')})` : '';
  const detail = first.detail.charAt(0).toLowerCase() + first.detail.slice(1, -1);
  return `This eval does not hold up: ${detail}${more}.`;
}

function presenceWords({ planned, played, problems, anchor, signer }: Findings): string {
  const samples = formatCount(planned, 'planned sample');
  if (problems.some(({ kind }) => kind === 'unfinished'))
    return `This eval is unfinished: ${played} of ${samples} ${played === 1 ? 'is' : 'are'} here`;
  const state = anchor === 'anchored' || signer ? 'unchanged' : 'consistent';
  return `${planned === 1 ? 'The one planned sample is' : `All ${samples} are`} here and ${state}`;
}

function scoreWords(findings: Findings, scorer: string | null): string {
  const { counted, played } = findings;
  if (counted === 0) return 'none has a score';
  const subject = counted < played ? `${counted} of them` : counted === 1 ? 'it' : 'they';
  const by = scorer === null ? '' : ` by ${JSON.stringify(scorer.slice(0, 80))}`;
  return `${subject} ${counted === 1 ? 'scores' : 'score'} ${meanWords(findings)}${by}`;
}

function anchorWords({ anchor, signer }: Findings): string | false {
  if (anchor === 'anchored') return false;
  if (signer?.source === 'unconfirmed') return 'the signer has not confirmed its key';
  return signer ? 'nothing outside it says who signed it' : 'nothing outside it vouches for it';
}

/** `scorer` is named only where the scores are not the challenge's own. */
export function evalSentence(
  findings: Findings,
  caveats: Caveat[][],
  scorer: string | null,
): string {
  const contradiction = contradictionWords(findings);
  if (contradiction) return contradiction;
  const { problems, headline } = findings;
  const samplesWith = (wanted: EvalProblemKind): number =>
    new Set(
      problems.filter(({ kind }) => kind === wanted).map((one) => `${one.epoch}:${one.sample}`),
    ).size;
  const has = (wanted: EvalProblemKind): boolean => samplesWith(wanted) > 0;
  const facts = [
    presenceWords(findings),
    scoreWords(findings, scorer),
    has('violated') && `${samplesWith('violated')} broke containment`,
    has('crashed') && `${samplesWith('crashed')} crashed`,
    has('left-out') &&
      `${formatCount(samplesWith('left-out'), 'has', 'have')} no score that counts`,
    has('retried') && `${formatCount(samplesWith('retried'), 'was', 'were')} retried`,
  ];
  const doubtful = caveats.filter((those) =>
    those.some((one) => one !== 'violated' && one !== 'withheld'),
  ).length;
  const doubts = [
    has('other-mean') && headline && `its log reports ${formatScore(headline.mean)}`,
    has('replanned') && 'its plan was changed after it began',
    has('plan-late') && 'its plan was stamped only after its runs began',
    has('withheld') && 'its sender withheld parts of it',
    has('unchecked') && 'not all of it could be checked',
    has('unlisted-file') && 'it came with files that are not part of it',
    doubtful > 0 && `${formatCount(doubtful, 'record has', 'records have')} caveats`,
    anchorWords(findings),
    has('untimed') && UNTIMED_WORDS,
  ].filter((words) => typeof words === 'string');
  const but = doubts.length > 0 ? `, but ${listed(doubts)}` : '';
  return `${facts.filter(Boolean).join('; ')}${but}.${existedBy(findings)}`;
}
