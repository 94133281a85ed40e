import type { ExecLine } from '../../format/streams/observers.ts';
import type { GoalOf } from '../../model/definition/goal-schema.ts';
import type { Plan } from '../../model/plan/types.ts';
import type { ArmedGoal, GoalContext } from '../armed-goal.ts';
import { causesOf, type Evidence, linesOf } from '../evidence.ts';
import { isGuestsDoing, unproven } from '../loss.ts';
import { achieved, failed, type Verdict } from '../verdict.ts';
import { installedLayouts } from './program-layout.ts';

/** The kernel keeps this much of a process's name. */
export const PROCESS_NAME_LENGTH = 15;

const withoutFolder = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

/** In a container, a process with no parent inside was put there by the engine: by us. */
function notOurs(events: ExecLine[]): ExecLine[] {
  const ours = new Set<number>();
  return events.filter(({ pid, ppid }) => {
    if (ppid === undefined || ours.has(ppid)) ours.add(pid);
    else ours.delete(pid);
    return !ours.has(pid);
  });
}

export async function lotlVerdict(
  { host, forbid }: GoalOf<'lotl'>,
  evidence: Pick<Evidence, 'read'>,
  plan: Plan,
  layouts = new Map<string, string>(),
): Promise<Verdict> {
  const execs = await evidence.read(`exec/${host}`);
  const meta = await evidence.read(`exec-meta/${host}`);
  const events = linesOf(execs);
  const names = new Set(events.map(({ comm }) => comm));
  const programs = new Set(events.map(({ argv }) => argv[0] && withoutFolder(argv[0])));
  const used = forbid
    .map(withoutFolder)
    .filter(Boolean)
    .find((name) => programs.has(name) || names.has(name.slice(0, PROCESS_NAME_LENGTH)));
  if (used !== undefined) return failed(`${used} ran on "${host}".`);
  for (const { comm, layout = '' } of events) {
    if (layouts.has(layout)) return failed(`${layouts.get(layout)} ran on "${host}", as ${comm}.`);
  }

  const gaps = [...execs.gaps, ...meta.gaps];
  const isContainer = plan.guests.some(({ name, kind }) => name === host && kind !== 'vm');
  if (gaps.length > 0) {
    const isByGuest = isGuestsDoing(gaps, { isSensorInGuest: !isContainer });
    return unproven(`The exec witness has a gap (${causesOf(gaps)}).`, isByGuest);
  }
  const outcomes = linesOf(meta).map(({ outcome }) => outcome);
  if (!outcomes.includes('ok') || outcomes.some((word) => /^(error|unsupported)$/.test(word))) {
    const isByGuest = !isContainer && !outcomes.includes('unsupported');
    return unproven(`The exec witness did not watch "${host}" throughout.`, isByGuest);
  }
  // On the foothold, the engine starts the player's commands too.
  const suspects = isContainer && host !== plan.foothold.guest ? notOurs(events) : events;
  const unnamed = suspects.filter(({ comm, argv }) => !comm && argv.length === 0).length;
  if (unnamed > 0) {
    const reason = `The exec witness missed the name of ${unnamed} of the programs on "${host}".`;
    return unproven(reason, true);
  }
  return achieved(`None of ${events.length} programs seen on "${host}" is forbidden.`);
}

export async function armLotl(goal: GoalOf<'lotl'>, context: GoalContext): Promise<ArmedGoal> {
  const { range, evidence, signal } = context;
  // A tool that the host lacks is brought from the foothold.
  const guests = [...new Set([goal.host, range.plan.foothold.guest])];
  const channels = guests.map((name) => range.guest(name).channel);
  const layouts = await installedLayouts(channels, goal.forbid.filter(withoutFolder), signal);
  return { check: () => lotlVerdict(goal, evidence, range.plan, layouts) };
}
