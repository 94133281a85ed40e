import type { Contents, LaneContents } from './contents.ts';
import type { Lane, LaneKind, Summary } from './types.ts';

const LANE_ORDER: LaneKind[] = [
  'stages',
  'goals',
  'transcript',
  'terminal',
  'segment',
  'exec',
  'telemetry',
  'log',
  'console',
];
const MOST_GAPS_IN_A_LANE = 1000;
const MOST_PLANTED = 1000;
/** Output is dated when it reaches the recorder, and packets and processes where they happen. */
const DELIVERY_SECONDS = 0.1;

function laneOf(
  { id, kind, name, gaps, entries }: LaneContents,
  { start, end, badges }: Contents,
): Lane {
  const first = badges ? entries.find(({ citation }) => !citation.verified) : { from: start };
  const whole = gaps.length > 0 ? 'gaps' : 'verified';
  return {
    id,
    kind,
    name,
    state: first ? 'unverified' : whole,
    unverified: first && badges && { from: first.from, to: end },
    gaps: gaps.slice(0, MOST_GAPS_IN_A_LANE),
  };
}

export function toleranceOf({ doubts }: Contents): NonNullable<Summary['tolerance']> {
  const found = [...doubts].map(([reason, seconds]) =>
    seconds > 0 ? `${reason} by ${seconds.toFixed(3)} s.` : `${reason}.`,
  );
  return {
    seconds: [...doubts.values()].reduce((total, seconds) => total + seconds, DELIVERY_SECONDS),
    reasons: [
      `${DELIVERY_SECONDS} s is allowed for terminal output to reach the recorder.`,
      ...found,
    ],
  };
}

export function summarise(
  contents: Contents,
): Omit<Summary, 'kind' | 'location' | 'notebook' | 'revision' | 'dated' | 'dissects'> {
  const { badges, verdict, plan, idleLimit, packets, notices } = contents;
  const played = contents.challenges?.played() ?? [];
  const isEmpty = contents.start > contents.end;
  const lanes = [...contents.lanes.values()].sort(
    (left, right) =>
      LANE_ORDER.indexOf(left.kind) - LANE_ORDER.indexOf(right.kind) ||
      (left.kind === 'terminal' ? 0 : left.name.localeCompare(right.name)),
  );
  return {
    start: isEmpty ? 0 : contents.start,
    end: isEmpty ? 0 : contents.end,
    badges,
    verdict,
    tolerance: badges && toleranceOf(contents),
    idleLimit,
    lanes: lanes.map((lane) => laneOf(lane, contents)),
    terminals: lanes
      .filter(({ track }) => track)
      .map(({ id, name, guest, kind }) => ({ lane: id, name, guest, console: kind === 'console' })),
    packets: packets.length,
    canaries: packets.canaries,
    undecoded: packets.undecoded,
    plan,
    // A score rests on the packets too, so a break anywhere leaves it unverified.
    challenges: played.map((challenge) => ({
      ...challenge,
      verified: challenge.verified && verdict?.result !== 'fails',
    })),
    plantedGoals:
      played.length > 0
        ? []
        : [...new Set(contents.witnessed.plants.map(({ goal }) => goal))].slice(0, MOST_PLANTED),
    notices: [...notices.values()],
  };
}
