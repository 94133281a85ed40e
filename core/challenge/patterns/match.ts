import { workerPath } from '../../base/installation.ts';
import { resultOf, runTask } from '../../base/task.ts';
import { timings } from '../settings.ts';
import type { MatchRequest, MatchResult } from './matching.ts';

export class PatternTooSlow extends Error {}

/** Matches in a process of its own, because a pattern that backtracks can only be ended with it. */
export async function match(request: MatchRequest): Promise<MatchResult> {
  if (request.runs.length === 0) return { count: 0 };
  const seconds = timings().pattern;
  const signal = AbortSignal.timeout(Math.ceil(seconds * 1000));
  try {
    return await resultOf(runTask(workerPath(import.meta.url, 'matching'), request, signal));
  } catch (error) {
    throw signal.aborted ? new PatternTooSlow(`The pattern took more than ${seconds} s.`) : error;
  }
}
