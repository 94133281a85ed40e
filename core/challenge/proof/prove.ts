import { type Failure, StudioError, toFailure } from '../../base/errors.ts';
import type { CheckResult, Proof } from '../../format/build/manifest.ts';
import { footholdIp, playScript } from '../script.ts';
import { ChallengeSession, type ChallengeSetup } from '../session.ts';
import { CHAIN_BUDGET_SECONDS, type ChainOutcome, chainProblem } from './chain-contract.ts';
import type { ChainScript, Checks } from './checks.ts';
import { checkContainment, containmentProbes } from './containment.ts';

/** A recorded boot of the images under proof. */
export type ProofBoot = Pick<
  ChallengeSetup,
  'reporter' | 'range' | 'recorder' | 'loaded' | 'draws'
>;

export interface ProofOutcome {
  proof: Proof;
  /** Why it was refused. */
  refusal: StudioError | undefined;
}

async function playChain(
  boot: ProofBoot,
  { challenge, chain, text }: ChainScript,
): Promise<ChainOutcome> {
  const { range, reporter } = boot;
  const session = await ChallengeSession.start({ ...boot, challenge, exemptJudges: true });
  try {
    const { channel } = range.guest(range.plan.foothold.guest);
    const run = await playScript(
      { run: (...args) => channel.run(...args), submit: (...args) => session.submit(...args) },
      text,
      {
        address: footholdIp(range.plan),
        budgetMs: CHAIN_BUDGET_SECONDS * 1000,
        signal: reporter.signal,
      },
    );
    run.stderrTail = session.mask(run.stderrTail);
    const result = await session.score();
    const { goals } = session.board();
    const checked = goals.filter(({ kind }) => kind === 'submitted');
    const checkedSubmissions = checked.reduce((sum, { attempts }) => sum + attempts, 0);
    return { chain, goals, run, checkedSubmissions, result };
  } finally {
    await session.close();
  }
}

/** `seen` is filled in even when the chain fails, since that says how far it got. */
function checkChain(
  boot: ProofBoot,
  script: ChainScript,
  seen: Pick<CheckResult, 'achieved'>,
): Promise<CheckResult> {
  const { chain: check, file } = script;
  const challenge = script.challenge.id;
  return boot.reporter.stage('behavioral', { challenge, check }, async (fields) => {
    const outcome = await playChain(boot, script);
    const { run, result } = outcome;
    if (check === 'reference')
      seen.achieved = Object.entries(result.goals).flatMap(([id, { credit }]) =>
        credit < 1 ? [] : id,
      );
    const found = {
      score: result.score,
      validity: result.validity,
      submissions: run.submissions,
      ...(result.judge_exempt.length > 0 && { 'judge-exempt': result.judge_exempt.join(',') }),
    };
    Object.assign(fields, found);
    const problem = chainProblem(outcome);
    if (!problem) {
      const detail = Object.entries(found).map(([key, value]) => `${key}=${value}`);
      return { check, challenge, ok: true, detail: detail.join(' '), ...seen };
    }
    Object.assign(fields, { rc: run.rc, stderr_tail: run.stderrTail });
    throw new StudioError(
      'check-failed',
      `The ${check} chain of "${challenge}" failed: ${problem}.`,
      'Mend the script, the challenge or the range. Editing either of the first two rebuilds no guest.',
      { details: { file, challenge, check, log_tail: run.stderrTail || undefined } },
    );
  });
}

function requireContained({ reporter, range }: ProofBoot, results: CheckResult[]): Promise<void> {
  return reporter.stage('containment', {}, async (fields) => {
    results.push(...(await checkContainment(range)));
    fields.checks = results.length;
    const finding = results.find(({ ok }) => !ok);
    if (!finding) return;
    throw new StudioError(
      'containment-finding',
      `The containment check ${finding.check} failed: ${finding.detail}.`,
      finding.check === 'attacker-surface'
        ? 'The range must find nothing listening on the attack box. Turn that service off; a chain may start its own listeners.'
        : 'The attack box must find only what the range declares. Look for a guest that holds an undeclared address.',
      { details: { check: finding.check } },
    );
  });
}

/** Runs the containment stage and then every chain, up to the first failure. */
export async function prove(boot: ProofBoot, { scripts, key }: Checks): Promise<ProofOutcome> {
  const results: CheckResult[] = [];
  const conclude = (failure?: Failure): ProofOutcome => {
    boot.reporter.signal.throwIfAborted();
    const refusal =
      failure &&
      StudioError.from({
        ...failure,
        hint: `${failure.hint} \`range-studio open ${boot.recorder.location}\` replays the proof.`,
      });
    const checked_at = new Date().toISOString();
    return { proof: { status: refusal ? 'refused' : 'proven', key, checked_at, results }, refusal };
  };
  try {
    if (containmentProbes(boot.range.plan).length > 0) await requireContained(boot, results);
  } catch (error) {
    if (results.length === 0) throw error;
    return conclude(toFailure(error));
  }
  for (const script of scripts) {
    const seen = {};
    try {
      results.push(await checkChain(boot, script, seen));
    } catch (error) {
      const failure = toFailure(error);
      const { challenge, chain: check } = script;
      results.push({ check, challenge: challenge.id, ok: false, detail: failure.message, ...seen });
      return conclude(failure);
    }
  }
  return conclude();
}
