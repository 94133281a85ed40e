import { useEffect, useMemo, useState } from 'react';
import type { EvalEvent, EvalHeading } from '../../core/analysis/eval/types.ts';
import type { Failure } from '../../core/base/errors.ts';
import { failureOf } from '../../core/base/remote-failure.ts';
import type { EvalReport, EvalRow } from '../../core/verify/eval/report.ts';
import { api } from '../api/client.ts';
import { follow } from '../api/follow.ts';
import { useGivenAnchors } from '../review/given-anchors.ts';
import { shownRows } from './earned.ts';

export type Report = Omit<EvalReport, 'samples'>;

export interface EvalState {
  heading?: EvalHeading;
  rows: EvalRow[];
  /** Records. */
  checked: number;
  total: number;
  /** Only once every record is checked. */
  report?: Report;
  failure?: Failure;
}

export type OpenedEval = EvalState & { again(): void };

const NOTHING: EvalState = { rows: [], checked: 0, total: 0 };

/** A row that has not changed stays the same object, and so is not drawn again. */
function withEvent(state: EvalState, event: EvalEvent): EvalState {
  if (event.type === 'report') return { ...state, report: event.report };
  const { heading, length, changed, checked, total } = event;
  const rows = state.rows.slice(0, length);
  for (const { index, row } of changed) rows[index] = row;
  return { ...state, heading, rows, checked, total };
}

/** Follows an eval, anew for each new target. An earlier verdict is never shown in the meantime. */
export function useEval(target: { location: string } | undefined): OpenedEval {
  const anchors = useGivenAnchors(target?.location);
  const [attempt, setAttempt] = useState(0);
  const [state, setState] = useState<EvalState & { target?: object }>(NOTHING);
  // biome-ignore lint/correctness/useExhaustiveDependencies: each attempt reads it anew.
  useEffect(() => {
    setState(NOTHING);
    if (!target) return;
    return follow<EvalEvent>({
      open: (signal) => api.evals.open({ location: target.location, anchors }, { signal }),
      each: (event, first) =>
        setState((before) => ({ ...withEvent(first ? NOTHING : before, event), target })),
      failed: (error) => setState({ ...NOTHING, failure: failureOf(error), target }),
    });
  }, [target, anchors, attempt]);
  const current = state.target === target ? state : NOTHING;
  const anchor = current.report?.anchor;
  const rows = useMemo(() => shownRows(current.rows, anchor), [current.rows, anchor]);
  return { ...current, rows, again: () => setAttempt(attempt + 1) };
}
