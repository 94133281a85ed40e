/** The part of a collector's record that a goal is checked against, and how far it can be believed. */
import { type Chunk, causesOf, type Evidence, type Gap, linesOf } from '../evidence.ts';
import { isGuestsDoing } from '../loss.ts';

const BROKEN_POLLS = new Set(['error', 'truncated', 'cursor-missing']);

const SILENCED = new Set<unknown>(['stopped', 'gone']);

export interface Doubt {
  why: string;
  isByGuest: boolean;
}

const gapDoubt = (words: string, gaps: Gap[]): Doubt => ({
  why: `${words} (${causesOf(gaps)})`,
  isByGuest: isGuestsDoing(gaps, { isSensorInGuest: true }),
});

export interface TelemetryWindow {
  /** Its chunks, cut wherever something was lost. */
  runs: Chunk[][];
  /** Why something may have been missed, if so. */
  incomplete: Doubt | undefined;
  /** Why silence may be the sensor's rather than the player's, if so. */
  untrusted: Doubt | undefined;
}

export async function readWindow(
  evidence: Pick<Evidence, 'read'>,
  goal: { collector: string; window_s?: number },
  /** Whether the collector had shipped anything before the challenge began. */
  hadShipped: boolean,
): Promise<TelemetryWindow> {
  const meta = await evidence.read(`telemetry-meta/${goal.collector}`);
  const polls = linesOf(meta);
  const from = goal.window_s === undefined ? 0 : (polls.at(-1)?.wall ?? 0) - goal.window_s;
  const data = await evidence.read(`telemetry/${goal.collector}`, from);
  const gaps = [...data.gaps, ...meta.gaps];

  const runs: Chunk[][] = [];
  for (const chunk of data.chunks) {
    const run = runs.at(-1);
    if (run?.at(-1)?.seq === chunk.seq - 1) run.push(chunk);
    else runs.push([chunk]);
  }

  function incompleteness(): Doubt | undefined {
    const reaching = gaps.filter(({ end }) => end >= from);
    if (reaching.length > 0) return gapDoubt('it has a gap', reaching);
    if (polls.length === 0) return { why: 'it was never polled', isByGuest: false };
    const broken = polls.find(({ wall, outcome }) => wall >= from && BROKEN_POLLS.has(outcome));
    return broken && { why: `a poll ended in "${broken.outcome}"`, isByGuest: true };
  }

  function distrust(): Doubt | undefined {
    const isWholeRun = goal.window_s === undefined;
    if (runs.length === 0 && !(isWholeRun && hadShipped)) {
      return { why: 'no data flowed in the window', isByGuest: true };
    }
    if (polls.some(({ wall, producer }) => wall >= from && SILENCED.has(producer))) {
      return { why: 'the program that writes it was stopped', isByGuest: true };
    }
    const firstFlow = hadShipped ? 0 : (polls.find(({ advanced }) => advanced)?.wall ?? 0);
    const since = gaps.filter(({ end }) => end >= firstFlow);
    return since.length > 0 ? gapDoubt('it had a gap earlier', since) : undefined;
  }

  const incomplete = incompleteness();
  return { runs, incomplete, untrusted: incomplete ?? distrust() };
}
