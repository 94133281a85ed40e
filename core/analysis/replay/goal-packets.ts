import { sha256 } from '../../base/sha256.ts';
import type { PlayedChallenge, PlayedGoal } from '../../format/streams/challenge-log.ts';
import { decodePacket, packetRow } from '../packets/describe.ts';
import type { PacketIndex } from '../packets/packet-index.ts';
import type { GoalPackets } from './types.ts';

const SECRET_LENGTH = 32;
const HEX_RUN = new RegExp(`[0-9a-f]{${SECRET_LENGTH},}`, 'g');
const MOST_SEARCHED = 200_000;
/** Each costs a hash, and a dump in hex has one at every byte. */
const MOST_CANDIDATES = 500_000;
const MOST_FOUND = 10;
/** As the scorer allows, for a capture whose clock is not the recorder's. */
const SLACK_SECONDS = 5;
const SAME_TIME_SECONDS = 2e-6;

function* candidatesIn(bytes: Buffer): Generator<[text: string, start: number]> {
  for (const { 0: run, index } of bytes.toString('latin1').matchAll(HEX_RUN)) {
    // Header bytes, or the text beside a secret, may happen to be hex digits too.
    for (let at = 0; at + SECRET_LENGTH <= run.length; at++)
      yield [run.slice(at, at + SECRET_LENGTH), index + at];
  }
}

/** A packet that completes a datagram is shown with the whole of it. */
async function shownBytes(index: PacketIndex, id: number): Promise<Buffer> {
  const isJoined = index.fragments.partsOf(id).length > 0;
  return isJoined ? (await decodePacket(index, id)).bytes : index.bytes(id);
}

/** The record holds only a secret's digest, which is enough to know the secret when it is seen. */
async function carriers(
  index: PacketIndex,
  ids: Uint32Array,
  digests: ReadonlySet<string>,
): Promise<{ secrets: GoalPackets['secrets']; isComplete: boolean }> {
  const secrets: GoalPackets['secrets'] = [];
  let tried = 0;
  // A secret is mostly taken just before it is submitted, so the search starts from the end.
  for (const id of ids.slice(-MOST_SEARCHED).reverse()) {
    for (const [text, start] of candidatesIn(await shownBytes(index, id))) {
      if (++tried > MOST_CANDIDATES) return { secrets, isComplete: false };
      if (!digests.has(sha256(text)) && !digests.has(sha256(`${text}\n`))) continue;
      secrets.unshift({ packet: id, start, length: SECRET_LENGTH });
      break;
    }
  }
  return { secrets, isComplete: ids.length <= MOST_SEARCHED };
}

/** The packets in which a goal's secret crossed the range in clear, and the one that the scorer cited. */
export async function goalPackets(
  index: PacketIndex,
  { result, ended }: PlayedChallenge,
  goal: PlayedGoal,
): Promise<GoalPackets> {
  const [plant] = goal.plants;
  const until = goal.wall ?? ended ?? Number.POSITIVE_INFINITY;
  const { secrets, isComplete } = await carriers(
    index,
    plant ? index.between(plant.wall - SLACK_SECONDS, until + SLACK_SECONDS) : new Uint32Array(),
    new Set(goal.plants.map(({ sha256 }) => sha256)),
  );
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
  const rows = [];
  for (const id of shown) rows.push(await packetRow(index, id));
  return {
    rows,
    cited,
    total: Math.max(found.length, rows.length),
    isComplete,
    secrets: secrets.filter(({ packet }) => shown.has(packet)),
  };
}
