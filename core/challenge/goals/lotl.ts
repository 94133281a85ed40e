import type { GoalOf } from '../../definition/goal-schema.ts';
import { causesOf, type Evidence, linesOf } from '../evidence.ts';
import { achieved, failed, indeterminate, type Verdict } from '../verdict.ts';

/** The kernel keeps this much of a process's name. */
export const PROCESS_NAME_LENGTH = 15;

export async function lotlVerdict(
  { host, forbid }: GoalOf<'lotl'>,
  evidence: Pick<Evidence, 'read'>,
): Promise<Verdict> {
  const [execs, meta] = [
    await evidence.read(`exec/${host}`),
    await evidence.read(`exec-meta/${host}`),
  ];
  const events = linesOf<{ comm: string; argv: string[] }>(execs);
  const names = new Set(events.map(({ comm }) => comm));
  const programs = new Set(events.map(({ argv }) => argv[0]?.split('/').at(-1)));
  const used = forbid.find(
    (name) => programs.has(name) || names.has(name.slice(0, PROCESS_NAME_LENGTH)),
  );
  if (used !== undefined) return failed(`${used} ran on "${host}".`);

  const gaps = [...execs.gaps, ...meta.gaps];
  if (gaps.length > 0) return indeterminate(`The exec witness has a gap (${causesOf(gaps)}).`);
  const outcomes = linesOf<{ outcome: string }>(meta).map(({ outcome }) => outcome);
  if (!outcomes.includes('ok') || outcomes.some((word) => /^(error|unsupported)$/.test(word))) {
    return indeterminate(`The exec witness did not watch "${host}" throughout.`);
  }
  const unnamed = events.filter(({ comm, argv }) => !comm && argv.length === 0).length;
  const caveat = unnamed > 0 ? `; ${unnamed} ended before their names could be read` : '';
  return achieved(`None of ${events.length} programs seen on "${host}" is forbidden${caveat}.`);
}
