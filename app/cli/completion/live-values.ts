import { guestsOf } from '../../../core/model/definition/guests.ts';
import { runLeases } from '../../../core/runtime/find-run.ts';
import { readRun } from '../../../core/runtime/run-store.ts';
import { storedEvalIds } from '../../../core/storage/eval/read-eval.ts';
import { loadRange } from '../../../core/storage/range/load.ts';
import { startingPoints } from '../../../core/storage/workspace/init-range.ts';

export type Candidate = [value: string, description: string];

/** `subject` is a running project or a range's path. */
async function guestNames(subject = '.'): Promise<Candidate[]> {
  const lease = (await runLeases()).find(({ project }) => project === subject);
  const run = lease && (await readRun(lease.id));
  const { range } = await loadRange(run?.path ?? subject);
  return guestsOf(range).map(({ spec }) => [spec.name, 'guest']);
}

/** The values of a placeholder that depend on this machine. Reads files, and never asks an engine. */
export async function liveValues(placeholder: string, operands: string[]): Promise<Candidate[]> {
  switch (placeholder) {
    case 'project':
      return (await runLeases()).map(({ project }) => [project, 'running']);
    case 'guest':
    case 'from':
    case 'to':
      return guestNames(operands[0]);
    case 'eval':
      return (await storedEvalIds()).map((id) => [id, 'eval']);
    case 'template':
      return (await startingPoints()).map(({ id, summary }) => [id, summary]);
    default:
      return [];
  }
}
