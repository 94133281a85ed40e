/** Chooses the steps of a generated range, so that each depends on the one before. */

import { StudioError } from '../../base/errors.ts';
import type { Random } from './random.ts';
import { isLocal, isShell, type Step } from './step.ts';

export const SIZE_LIMITS = { segments: 6, steps: 12 };
const MOST_TRIES = 50_000;

export interface Size {
  segments: number;
  steps: number;
}

export interface Move {
  step: Step;
  /** Where its host is. The attacker is on segment 0. */
  segment: number;
}

/** The segments in which `step` could come next, with no way to skip the step before it. */
function segmentsFor(moves: Move[], step: Step): number[] {
  const last = moves.at(-1);
  const { holds, any, host } = step.needs;
  if (!last) return holds ? [] : [0];
  const { segment, step: before } = last;
  // With no credential to need, only a firewall keeps it from being taken earlier.
  if (!holds) return before.gives === 'account' && !isLocal(before) ? [segment + 1] : [];
  if (holds !== before.gives) return [];
  if (any && moves.slice(0, -1).some((move) => move.step.gives === holds)) return [];
  // A domain keeps to one segment.
  const staysPut = isShell(holds) || (host && moves.some((move) => move.step.needs.host));
  return staysPut ? [segment] : [segment, segment + 1];
}

function refuse(message: string, hint: string): never {
  throw new StudioError('size-not-generable', message, hint);
}

function requireSize(size: Size): void {
  for (const key of ['segments', 'steps'] as const) {
    if (Number.isInteger(size[key]) && size[key] >= 1 && size[key] <= SIZE_LIMITS[key]) continue;
    refuse(
      `A range cannot be generated with ${size[key]} ${key}.`,
      `Ask for 1 to ${SIZE_LIMITS[key]}.`,
    );
  }
  if (size.steps < size.segments)
    refuse(
      `A path of ${size.steps} cannot cross ${size.segments} segments.`,
      'Ask for at least as many steps as segments.',
    );
}

export function composePath(library: readonly Step[], size: Size, random: Random): Move[] {
  requireSize(size);
  let tries = 0;
  function extend(moves: Move[]): Move[] | undefined {
    const segmentsLeft = size.segments - 1 - (moves.at(-1)?.segment ?? -1);
    const stepsLeft = size.steps - moves.length;
    if (segmentsLeft < 0 || segmentsLeft > stepsLeft || tries++ > MOST_TRIES) return undefined;
    if (stepsLeft === 0) return moves;
    const uses = ({ step }: Move): number => moves.filter((move) => move.step === step).length;
    const choices = library
      .flatMap((step) => segmentsFor(moves, step).map((segment) => ({ step, segment })))
      // A domain has one controller and one member, and a host has a step once.
      .filter((move) => !move.step.needs.host || uses(move) === 0);
    for (const move of random.shuffled(choices).sort((a, b) => uses(a) - uses(b))) {
      const path = extend([...moves, move]);
      if (path) return path;
    }
    return undefined;
  }
  return (
    extend([]) ??
    refuse(
      `The library's steps make no path of ${size.steps} across ${size.segments} segments.`,
      'Ask for another size.',
    )
  );
}
