/** What one check of a goal found. */
export interface Verdict {
  state: 'achieved' | 'failed' | 'indeterminate';
  reason: string;
  partial?: number;
  /** When it was achieved, where the evidence says. Otherwise, the time of the check. */
  wall?: number;
  corroborated?: boolean;
}

type Details = Omit<Verdict, 'state' | 'reason'>;

export function achieved(reason: string, details: Details = {}): Verdict {
  return { state: 'achieved', reason, ...details };
}

export function failed(reason: string, partial?: number): Verdict {
  return { state: 'failed', reason, partial };
}

export function indeterminate(reason: string): Verdict {
  return { state: 'indeterminate', reason };
}

/** The first pass and its time are final, and partial credit never falls. */
export function latch(held: Verdict | undefined, fresh: Verdict, wall: number): Verdict {
  if (held?.state === 'achieved') return held;
  const partials = [held?.partial, fresh.partial].filter((share) => share !== undefined);
  const partial = partials.length > 0 ? Math.max(...partials) : undefined;
  if (fresh.state === 'achieved') return { ...fresh, partial, wall: fresh.wall ?? wall };
  const isWorse = held?.state === 'failed' && fresh.state === 'failed' && fresh.partial !== partial;
  return isWorse ? held : { ...fresh, partial };
}

/** Of one check's verdicts on several values, the one that counts. */
export function best(verdicts: Verdict[]): Verdict | undefined {
  const order = ['achieved', 'indeterminate', 'failed'];
  const [first] = [...verdicts].sort(
    (left, right) =>
      order.indexOf(left.state) - order.indexOf(right.state) ||
      (right.partial ?? 0) - (left.partial ?? 0),
  );
  const partials = verdicts.flatMap(({ partial }) => partial ?? []);
  return first && partials.length > 0 ? { ...first, partial: Math.max(...partials) } : first;
}
