/** Checks achieved goals against the packet record. It never changes credit. */
import type { Stamp } from '../format/record/format.ts';
import { eachFrame } from '../format/record/frames.ts';
import type { CorroboratingPacket, Corroboration } from '../format/streams/challenge.ts';
import { CANARY_ETHERTYPE } from '../format/streams/coverage.ts';
import { type Chunk, causesOf, type Evidence, type Gap, type Interval } from './evidence.ts';

const MARGIN_SECONDS = 5;
/** A packet reaches us up to a second after it was sent, so it may predate its chunk's span. */
const CAPTURE_LAG_SECONDS = 1;
const PROBER_MAC_PREFIX = 0x0250;
const [IPV4, VLAN] = [0x0800, 0x8100];

/** An achieved goal that has a secret. */
export interface Claim {
  goal: string;
  secret: string;
  plantedAt: Stamp;
  submittedAt: Stamp;
  latchedAt: number;
  /** Null when the goal asks for no packet. */
  segment: string | null;
  /** The addresses of the goal's host. */
  sources: string[];
}

function carrier(chunk: Chunk, segment: string, claim: Claim): CorroboratingPacket | undefined {
  if (!chunk.bytes.includes(claim.secret)) return undefined;
  let found: CorroboratingPacket | undefined;
  let firstTime: number | undefined;
  eachFrame(chunk.bytes, (frame, time) => {
    // A chunk's span starts with its traffic, and leaves out the canaries that waited for that.
    if (frame.length < 14 || frame.readUInt16BE(12) === CANARY_ETHERTYPE) return;
    firstTime ??= time;
    if (found || !frame.includes(claim.secret)) return;
    // After a stall, a chunk spans many seconds. Packets are dated by the engine's clock, not ours.
    if (!reachesWindow({ start: chunk.start + time - firstTime, end: chunk.end }, claim)) return;
    if (frame.readUInt16BE(6) === PROBER_MAC_PREFIX) return;
    const header = frame.readUInt16BE(12) === VLAN ? 18 : 14;
    if (frame.readUInt16BE(header - 2) !== IPV4) return;
    const address = (at: number): string => frame.subarray(header + at, header + at + 4).join('.');
    if (!claim.sources.includes(address(12))) return;
    found = { segment, time, src: address(12), dst: address(16), chunk: chunk.seq };
  });
  return found;
}

function reachesWindow({ start, end }: Interval, { plantedAt, latchedAt }: Claim): boolean {
  return (
    end >= plantedAt.wall - MARGIN_SECONDS &&
    start - CAPTURE_LAG_SECONDS <= latchedAt + MARGIN_SECONDS
  );
}

async function searchSegment(
  evidence: Pick<Evidence, 'pieces'>,
  segment: string,
  claims: Claim[],
  packets: Map<string, CorroboratingPacket>,
): Promise<{ gaps: Gap[]; bytes: number }> {
  const gaps: Gap[] = [];
  let bytes = 0;
  for await (const piece of evidence.pieces(`pcap/${segment}`)) {
    if ('cause' in piece) {
      gaps.push(piece);
      continue;
    }
    bytes += piece.bytes.length;
    // A secret that crosses later says nothing of how the player first came by it.
    for (const claim of claims.filter(
      (one) => !packets.has(one.goal) && reachesWindow(piece, one),
    )) {
      const packet = carrier(piece, segment, claim);
      if (packet) packets.set(claim.goal, packet);
    }
    if (claims.every(({ goal }) => packets.has(goal))) break;
    // Reads block, and the recorder's timers must go on.
    await new Promise(setImmediate);
  }
  return { gaps, bytes };
}

export async function corroborate(
  evidence: Pick<Evidence, 'pieces'>,
  claims: Claim[],
  interventions: string[],
): Promise<{ corroboration: Corroboration; packets: Map<string, CorroboratingPacket> }> {
  const started = performance.now();
  const packets = new Map<string, CorroboratingPacket>();
  const flags = [...interventions];
  const corroboration: Corroboration = {
    verdicts: {},
    flags,
    incomplete: false,
    scanned_bytes: 0,
    scan_s: 0,
  };
  for (const segment of new Set(claims.flatMap(({ segment }) => segment ?? []))) {
    const watched = claims.filter((claim) => claim.segment === segment);
    const { gaps, bytes } = await searchSegment(evidence, segment, watched, packets);
    corroboration.scanned_bytes += bytes;
    for (const claim of watched) {
      const { goal } = claim;
      const blind = gaps.filter((gap) => reachesWindow(gap, claim));
      if (packets.has(goal)) corroboration.verdicts[goal] = 'confirmed';
      else if (blind.length > 0) {
        corroboration.verdicts[goal] = 'unverifiable';
        corroboration.incomplete = true;
        flags.push(`"${goal}" cannot be checked: "${segment}" has a gap (${causesOf(blind)}).`);
      }
    }
  }
  for (const { goal, plantedAt, submittedAt } of claims) {
    if ((submittedAt.monotonic ?? 0) >= (plantedAt.monotonic ?? 0)) continue;
    corroboration.verdicts[goal] = 'contradicted';
    flags.push(`"${goal}" was submitted before its secret was planted.`);
  }
  corroboration.scan_s = Math.round(performance.now() - started) / 1000;
  return { corroboration, packets };
}
