import { posix } from 'node:path';
import { StudioError } from '../../base/errors.ts';
import type { GoalOf } from '../../model/definition/goal-schema.ts';
import { stackOf } from '../../model/plan/containers.ts';
import type { Channel, ExitStatus } from '../../runtime/channel/channel.ts';
import type { ArmedGoal, GoalContext } from '../armed-goal.ts';
import { unproven } from '../loss.ts';
import { EXPLOITS_FOLDER, findInRange } from '../range-files.ts';
import { footholdIp, readScript } from '../script.ts';
import { timings } from '../settings.ts';
import { failed, type Verdict } from '../verdict.ts';
import { patchedVerdict } from './probe-verdicts.ts';
import { readProbes } from './probed.ts';

const ATTEMPTS = 2;
const WITH_BEST_SHELL = `for shell in /bin/bash /usr/bin/bash; do
  [ ! -x $shell ] || exec $shell -c "$1" exploit
done
exec sh -c "$1" exploit`;
/** What a shell exits with when a program is missing or cannot be run. */
const COULD_NOT_RUN = [126, 127];
/** By SIGKILL or SIGTERM: for want of memory, or by something that the player left running. */
const KILLED = [137, 143];

export async function readExploit(
  folder: string,
  { id, exploit }: GoalOf<'patch'>,
): Promise<string> {
  const path = `${EXPLOITS_FOLDER}/${exploit.replace(/\.sh$/, '')}.sh`;
  // A proof's key and a bundle cover that folder, and nothing beside it.
  if (!posix.normalize(path).startsWith(`${EXPLOITS_FOLDER}/`)) {
    const message = `The exploit "${exploit}" of the goal "${id}" leads out of ${EXPLOITS_FOLDER}/.`;
    throw new StudioError('path-outside-range', message, 'Move the script into that folder.');
  }
  const file = path.includes('\0') ? undefined : await findInRange(folder, path);
  if (file) return readScript(file);
  throw new StudioError(
    'unknown-exploit',
    `The goal "${id}" names the exploit "${exploit}", and there is no ${path}.`,
    'Write that script beside range.yaml. It should exit 0 while the hole is open.',
  );
}

/** Why an exploit's failure shows nothing about the patch, if it does not. */
function mishapOf({ rc, timedOut }: ExitStatus, seconds: number): string | undefined {
  if (timedOut) return `The exploit took more than ${seconds} s.`;
  if (KILLED.includes(rc)) return `The exploit was killed (exit status ${rc}).`;
  if (COULD_NOT_RUN.includes(rc)) return `The exploit could not run a program (exit status ${rc}).`;
  return undefined;
}

/** A player with root can halt its foothold, or take away its users. */
function unlessGuestIsGone(error: unknown): Verdict {
  if (
    error instanceof StudioError &&
    ['channel-failed', 'unknown-user', 'guest-exited'].includes(error.code)
  )
    return unproven('The foothold could not run the exploit.', true);
  throw error;
}

export async function armPatch(goal: GoalOf<'patch'>, context: GoalContext): Promise<ArmedGoal> {
  const { loaded, range, prober, evidence, signal } = context;
  const script = await readExploit(loaded.folder, goal);
  const seconds = timings().exploit;
  prober.add({ goal: goal.id, host: goal.host, segment: goal.segment, port: goal.port });
  const { plan } = range;
  const foothold = range.guest(plan.foothold.guest);
  /** Undefined when it ran properly and failed each time. */
  async function attack(channel: Channel): Promise<Verdict | undefined> {
    const argv = channel.script(WITH_BEST_SHELL, script);
    const options = { budgetMs: seconds * 1000, env: { IR_ATTACKER_IP: footholdIp(plan) }, signal };
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const status = await channel.run(argv, options, () => undefined);
      if (status.rc === 0) return failed('The exploit still works.');
      const mishap = mishapOf(status, seconds);
      if (mishap) return unproven(mishap, true);
    }
    return undefined;
  }
  // A player may have changed the foothold's programs or firewall, but a copy would lack its patch.
  const isOwnHost = stackOf(range.guest(goal.host).plan) === foothold.plan.name;
  const usesCopy = !isOwnHost && !foothold.plan.network_of;
  return {
    async check() {
      const attacked = usesCopy
        ? range.withCopyOf(foothold.plan.name, attack)
        : attack(foothold.channel);
      const verdict = await attacked.catch(unlessGuestIsGone);
      if (verdict) return verdict;
      // An exploit also fails against a service that stopped after the latest probe.
      await prober.nextRound();
      await evidence.store();
      return patchedVerdict(await readProbes(evidence, goal.id));
    },
  };
}
