/** Judges a record's packets against the policy that it declared. */
import type { Contents } from '../evidence/contents.ts';
import type { Badges } from '../evidence/report.ts';
import { formatIp } from '../plan/ipv4.ts';
import { formatService } from '../plan/service.ts';
import { type Flow, type FlowTable, MAX_FLOWS, type Sighting } from './flows.ts';
import { policySchema } from './policy.ts';
import { Rules, serviceOf } from './rules.ts';
import type { Citation, Containment, Finding, FindingKind } from './statement.ts';

const LISTED_FINDINGS = 100;
/** The others leave the verdict open, since the packets bear an innocent reading too. */
const VIOLATIONS: FindingKind[] = [
  'forbidden-flow-answered',
  'forbidden-flow-crossed',
  'undeclared-egress',
];

const segmentOf = ({ stream }: Sighting): string => stream.slice('pcap/'.length);
const firstSeen = ({ sightings }: Flow): number => Math.min(...sightings.map(({ wall }) => wall));

/** Not unspecified, multicast or broadcast. */
const isUnicast = (address: number): boolean => address >= 2 ** 24 && address < 224 * 2 ** 24;

class Judge {
  readonly #table: FlowTable;
  readonly #rules: Rules;
  /** The Unix time up to which no packet is missing. */
  readonly #completeUntil: number;

  constructor(table: FlowTable, rules: Rules, completeUntil: number) {
    this.#table = table;
    this.#rules = rules;
    this.#completeUntil = completeUntil;
  }

  kindOf(flow: Flow): FindingKind | undefined {
    const rules = this.#rules;
    const origin = this.#originOf(flow);
    if (this.#isReply(flow, origin)) return undefined;
    const isAnswered = !flow.about && this.#table.opposite(flow) !== undefined;
    const permitted = rules.permittedFrom(origin, flow);
    if (flow.sightings.some((sighting) => !permitted.has(segmentOf(sighting)))) {
      return isAnswered ? 'forbidden-flow-answered' : 'forbidden-flow-crossed';
    }
    if (!isUnicast(flow.source) || !isUnicast(flow.destination)) return undefined;
    const [from, to] = [rules.networkOf(flow.source), rules.networkOf(flow.destination)];
    if (to && from) {
      const mayArrive = rules.homesOf(flow.destination).some((home) => permitted.has(home));
      return isAnswered && !mayArrive ? 'unexplained-answer' : undefined;
    }
    const metUplink = flow.sightings.some((one) => rules.hasUplink(segmentOf(one)));
    if (!to && !from) return metUplink ? 'unconfirmed-drop' : undefined;
    if (rules.permitsOutside(flow)) return undefined;
    // A made-up source address is answered too, so an exchange opened from "outside" proves less.
    if (isAnswered) return from ? 'undeclared-egress' : 'unexplained-answer';
    return from && metUplink ? 'unconfirmed-drop' : undefined;
  }

  describe(flow: Flow, kind: FindingKind): Finding {
    const end = (address: number): Finding['from'] => ({
      address: formatIp(address),
      guest: this.#rules.ownerOf(address)?.name ?? null,
    });
    const cite = (role: Citation['role'], one?: Flow): Citation[] =>
      (one?.sightings ?? [])
        .map(({ key, number, wall }) => ({ role, chunk: key, packet: number, time: wall }))
        .sort((left, right) => left.time - right.time);
    const service = serviceOf(flow);
    return {
      ...{ kind, from: end(flow.source), to: end(flow.destination) },
      service: service ? formatService(service) : `protocol ${flow.protocol}`,
      packets: [
        ...cite('request', flow),
        ...cite('answer', flow.about ? undefined : this.#table.opposite(flow)),
      ],
    };
  }

  // By TTL and not by source address, which is whatever the sender wrote.
  #originOf({ sightings, source }: Flow): string {
    const homes = this.#rules.homesOf(source);
    const rank = (one: Sighting): number => one.ttl * 2 + Number(homes.includes(segmentOf(one)));
    return segmentOf(sightings.reduce((best, one) => (rank(one) > rank(best) ? one : best)));
  }

  /** A reply stands or falls with its request, which is judged by itself. */
  #isReply(flow: Flow, origin: string): boolean {
    if (flow.opens) return false;
    const request = this.#table.opposite(flow);
    const hasArrived =
      request &&
      (request.sightings.length > 1 || request.sightings.some((one) => segmentOf(one) === origin));
    const cameFirst =
      request && (flow.about || request.opens || firstSeen(request) <= firstSeen(flow));
    // With earlier packets missing, the request may be among them.
    return Boolean(hasArrived && cameFirst) || firstSeen(flow) >= this.#completeUntil;
  }
}

export function judgeContainment(
  table: FlowTable,
  { declaration, coverage }: Contents,
  badge: Badges['coverage'],
): Containment {
  const { data: policy } = policySchema.safeParse(declaration?.policy);
  const captures = coverage.sources.filter(({ stream }) => stream.startsWith('pcap/'));
  const uncaptured = policy?.networks.filter(({ name }) =>
    captures.every(({ stream }) => stream !== `pcap/${name}`),
  );
  const holes = captures.flatMap(({ uncovered }) => uncovered);
  const firstHole = holes.reduce((first, { start }) => Math.min(first, start), Infinity);
  const completeUntil = table.overflowed || uncaptured?.length ? -Infinity : firstHole;
  const judge = policy && new Judge(table, new Rules(policy), completeUntil);
  const found = [...table.flows]
    .flatMap((flow) => {
      const kind = judge?.kindOf(flow);
      return kind ? { flow, kind } : [];
    })
    .sort((one, other) => firstSeen(one.flow) - firstSeen(other.flow));
  const violations = found.filter(({ kind }) => VIOLATIONS.includes(kind));
  const doubts = found.filter(({ kind }) => !VIOLATIONS.includes(kind));
  const reasons = [
    !policy && 'the record declares no containment policy',
    policy && badge !== 'full' && 'its coverage is not full',
    uncaptured?.[0] && `no capture is declared on "${uncaptured[0].name}"`,
    table.overflowed && `it holds more than ${MAX_FLOWS} flows`,
    doubts.length > 0 && 'some packets can be read either way',
  ].filter((reason) => typeof reason === 'string');
  const listed = (some: typeof found): Finding[] =>
    some.slice(0, LISTED_FINDINGS).flatMap(({ flow, kind }) => judge?.describe(flow, kind) ?? []);
  return {
    verdict: violations.length > 0 ? 'violated' : reasons.length > 0 ? 'inconclusive' : 'held',
    reasons: violations.length > 0 ? [] : reasons,
    ...{ violation_count: violations.length, violations: listed(violations) },
    ...{ doubt_count: doubts.length, doubts: listed(doubts) },
    ...{ frames: table.frames, unjudged_frames: table.otherFrames },
  };
}
