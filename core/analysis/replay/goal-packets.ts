import type { PlayedChallenge, PlayedGoal } from '../../format/streams/challenge-log.ts';
import type { PacketIndex } from '../packets/packet-index.ts';
import { carriersOf } from '../story/carriers.ts';
import type { Hidden } from '../story/witnessed.ts';
import type { PacketQueries } from './packet-queries.ts';
import type { GoalPackets } from './types.ts';

const MOST_FOUND = 10;
const SAME_TIME_SECONDS = 2e-6;

/** The packets in which a goal's secret crossed the range in clear, and the one that the scorer cited. */
export async function goalPackets(
  index: PacketIndex,
  queries: PacketQueries,
  { result, ended }: PlayedChallenge,
  goal: PlayedGoal,
  plants: Hidden[],
): Promise<GoalPackets> {
  const own = plants.filter(({ sha256 }) => goal.plants.some((one) => one.sha256 === sha256));
  const range = { from: own[0]?.wall ?? 0, to: goal.wall ?? ended ?? Number.POSITIVE_INFINITY };
  const { sightings: secrets, isComplete } = await carriersOf(index, own, range);
  const found = secrets.map(({ packet }) => packet);
  const claim = result?.goals[goal.id]?.packet;
  const isCited = (id: number): boolean =>
    index.segment(id) === claim?.segment &&
    Math.abs(index.wall(id) - claim.time) < SAME_TIME_SECONDS;
  const near = claim
    ? index.between(claim.time - SAME_TIME_SECONDS, claim.time + SAME_TIME_SECONDS)
    : [];
  const cited = found.find(isCited) ?? [...near].find(isCited);
  const shown = new Set([...found.slice(0, MOST_FOUND), ...(cited === undefined ? [] : [cited])]);
  const rows = await queries.rows(Uint32Array.from(shown), true);
  return {
    rows,
    cited,
    total: Math.max(found.length, rows.length),
    isComplete,
    secrets: secrets.filter(({ packet }) => shown.has(packet)),
  };
}
