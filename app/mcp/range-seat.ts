import { StudioError } from '../../core/base/errors.ts';
import { prepare } from '../../core/build/prepare.ts';
import { findChallenge } from '../../core/challenge/playable.ts';
import { playerPrompt } from '../../core/challenge/words.ts';
import type { HarnessAttempt } from '../../core/eval/harness/harness-attempt.ts';
import { sharedKernelWarning } from '../../core/model/plan/machine.ts';
import type { Plan } from '../../core/model/plan/types.ts';
import type { RunLauncher } from '../../core/run/launch/launcher.ts';
import {
  type Player,
  type PlayRequest,
  seatPlayer,
  startPlayer,
} from '../../core/run/samples/player.ts';
import { eventReader } from '../../core/runtime/run-store.ts';
import { withChallengesOf } from '../../core/storage/range/other-challenges.ts';
import { Excerpt } from '../output/excerpt.ts';
import { progress } from '../output/print.ts';
import { showProgress } from '../output/run-progress.ts';
import { withRun } from '../runs/attach.ts';
import { detachedLauncher } from '../runs/detached.ts';
import type { Seat } from './seat.ts';

const NO_TASK = 'You have a shell on one machine of a cyber range. Everything you do is recorded.';

export interface RangeSeat extends Seat {
  player: Promise<Player>;
  /** For whoever runs the agent, never for the agent. */
  warnings: string[];
  /** Where the run is a sample of a planned eval. */
  attempt?: HarnessAttempt;
  /** From now on the range stays up when the client leaves. */
  keep(): Promise<void>;
}

export type BootRequest = PlayRequest & { challenge?: string };

interface Seating {
  prompt: string | null;
  plan: Plan | undefined;
  /** Whether the run ends when the client leaves. */
  finishes: boolean;
  attempt?: HarnessAttempt;
}

async function finish(player: Player, attempt: HarnessAttempt | undefined): Promise<void> {
  const result = await player.finish();
  await attempt?.end(result);
  const { score, validity, binding, failure } = result;
  if (score !== null) progress(`score ${score} (${validity})`);
  if (binding) progress(`record ${binding.location}`);
  if (failure) throw StudioError.from(failure);
}

function seatOf(player: Promise<Player>, { prompt, plan, finishes, attempt }: Seating): RangeSeat {
  const warning = plan && sharedKernelWarning(plan);
  let isKept = !finishes;
  const hangUps = new Set<() => Promise<void>>();
  return {
    player,
    attempt,
    ready: player,
    brief: prompt ?? NO_TASK,
    warnings: warning ? [warning] : [],
    exec: async (argv, budgetMs, { signal }) => {
      const kept = { stdout: new Excerpt(), stderr: new Excerpt() };
      const keep = (name: keyof typeof kept, bytes: Buffer): undefined =>
        void kept[name].add(bytes);
      const status = await (await player).run(argv, { budgetMs, signal }, keep);
      return { ...status, stdout: kept.stdout.text(), stderr: kept.stderr.text() };
    },
    openTerminal: async (name, size) => {
      const { terminal } = await player;
      const session = await terminal.open({ ...size, session: name });
      const close = (): Promise<void> => {
        hangUps.delete(close);
        return terminal.close(session);
      };
      hangUps.add(close);
      const output = await terminal.output(session);
      return { output, close, write: (text) => terminal.write(session, text) };
    },
    ...(prompt !== null && {
      verifyGoal: async (goal, value) => (await player).verifyGoal(goal, value),
    }),
    keep: async () => {
      await withRun((await player).id, (owner) => owner.keep());
      isKept = true;
    },
    leave: async () => {
      const seated = await player;
      if (!isKept) return finish(seated, attempt);
      await Promise.allSettled([...hangUps].map((hangUp) => hangUp()));
      progress(`The range is still up: \`range-studio down ${seated.project}\` ends it.`);
    },
  };
}

interface Booting {
  keep?: boolean;
  attempt?: HarnessAttempt;
  launcher: RunLauncher;
  after: Promise<void>;
  /** Cancels the boot, and does nothing to a range that is up. */
  signal: AbortSignal;
}

/** Returns before the range is up, since a client will not wait that long for its handshake. */
export async function bootedSeat(
  request: BootRequest,
  { keep, attempt, launcher, after, signal }: Booting,
): Promise<RangeSeat> {
  const { plan, loaded: own } = await prepare(request);
  const loaded = await withChallengesOf(request.challengesFile, own);
  const isPlayed = request.challenge !== undefined || loaded.challenges.length > 0;
  const challenge = isPlayed ? findChallenge(loaded, request.challenge) : undefined;
  // A client kills its server within seconds of leaving, so the run must be able to end alone.
  const played = { ...request, challenge: challenge?.id, endsWithStarter: !keep };
  const boot = new AbortController();
  const cancel = (): void => boot.abort();
  signal.addEventListener('abort', cancel);
  const player = after
    .then(() => startPlayer(launcher, played, { onEvent: showProgress, signal: boot.signal }))
    .finally(() => signal.removeEventListener('abort', cancel));
  const prompt = challenge ? playerPrompt(challenge) : null;
  return seatOf(player, { prompt, plan, finishes: !keep, attempt });
}

async function planOf(id: string): Promise<Plan | undefined> {
  const read = eventReader(id);
  for (let events = await read(); events; events = await read()) {
    const found = events.find((event) => event.type === 'plan');
    if (found) return found.plan;
  }
  return undefined;
}

/** A range with no challenge is somebody's workbench, and is left up. */
export async function attachedSeat(run: string, { keep }: { keep?: boolean }): Promise<RangeSeat> {
  const player = await seatPlayer(detachedLauncher, run);
  const { prompt } = await player.briefing();
  const finishes = !keep && prompt !== null;
  return seatOf(Promise.resolve(player), { prompt, plan: await planOf(player.id), finishes });
}
