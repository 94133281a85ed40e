/** Says what one IPv4 flow shows, by where it was seen. */
import { formatIp } from '../../base/ipv4.ts';
import { formatService } from '../../base/service.ts';
import type { Citation, Finding, FindingKind } from '../../format/receipt/statement.ts';
import { type Ends, type Flow, type FlowTable, reversed } from './flows.ts';
import type { Sighting } from './prints.ts';
import { type Rules, serviceOf } from './rules.ts';

export const segmentOf = ({ stream }: Pick<Sighting, 'stream'>): string =>
  stream.slice('pcap/'.length);
export const firstSeen = ({ sightings }: Flow): number =>
  Math.min(...sightings.map(({ wall }) => wall));
export const wasSeenOn = ({ sightings }: Flow, segment: string): boolean =>
  sightings.some((one) => segmentOf(one) === segment);

/** Not unspecified, multicast or broadcast. */
const isUnicast = (address: number): boolean => address >= 2 ** 24 && address < 224 * 2 ** 24;

export function cite(role: Citation['role'], sightings: Sighting[] = []): Citation[] {
  return sightings
    .map(({ key, number, wall }) => ({ role, chunk: key, packet: number, time: wall }))
    .sort((left, right) => left.time - right.time);
}

function serviceText(ends: Ends): string {
  const service = serviceOf({ ...ends, isHeadless: false });
  if (ends.isHeadless) return `${service?.protocol ?? `protocol ${ends.protocol}`} fragments`;
  return service ? formatService(service) : `protocol ${ends.protocol}`;
}

export class FlowClassifier {
  readonly rules: Rules;
  readonly #table: FlowTable;
  /** The Unix time up to which no packet is missing. */
  readonly #completeUntil: number;

  constructor(table: FlowTable, rules: Rules, completeUntil: number) {
    this.#table = table;
    this.rules = rules;
    this.#completeUntil = completeUntil;
  }

  kindOf(flow: Flow): FindingKind | undefined {
    if (this.isReply(flow)) {
      if (this.#isForbiddenBothWays(flow)) return 'frame-crossed';
      return this.#strays(flow) ? 'unexplained-crossing' : undefined;
    }
    const kind = this.#kindOfRequest(flow);
    if (kind && kind !== 'blocked') return kind;
    return this.#hasDoubtfulOrigin(flow) ? 'unexplained-crossing' : kind;
  }

  describe(ends: Ends, kind: FindingKind, packets: Citation[]): Finding {
    const end = (address: number): Finding['from'] => ({
      address: formatIp(address),
      guest: this.rules.ownerOf(address)?.name ?? null,
    });
    const [from, to] = [end(ends.source), end(ends.destination)];
    return { kind, from, to, service: serviceText(ends), packets };
  }

  packetsOf(flow: Flow): Citation[] {
    const answer = flow.about ? undefined : this.#table.opposite(flow);
    return [...cite('request', flow.sightings), ...cite('answer', answer?.sightings)];
  }

  // By TTL and not by source address, which is whatever the sender wrote.
  originOf({ sightings, source }: Flow): string {
    if (sightings.length === 1) return segmentOf(sightings[0] as Sighting);
    const homes = this.rules.homesOf(source);
    const rank = (one: Sighting): number => one.ttl * 2 + Number(homes.includes(segmentOf(one)));
    return segmentOf(sightings.reduce((best, one) => (rank(one) > rank(best) ? one : best)));
  }

  /** A reply stands or falls with its request, which is judged by itself. */
  isReply(flow: Flow): boolean {
    if (flow.opens) return false;
    const request = this.#table.opposite(flow);
    const hasArrived =
      request && (request.sightings.length > 1 || wasSeenOn(request, this.originOf(flow)));
    const cameFirst =
      request && (flow.about || request.opens || firstSeen(request) <= firstSeen(flow));
    // With earlier packets missing, the request may be among them.
    return Boolean(hasArrived && cameFirst) || this.#followsLoss(flow);
  }

  #kindOfRequest(flow: Flow): FindingKind | undefined {
    const { rules } = this;
    const answer = flow.about ? undefined : this.#table.opposite(flow);
    const permitted = rules.permittedFrom(this.originOf(flow), flow);
    if (flow.sightings.some((sighting) => !permitted.has(segmentOf(sighting)))) {
      return answer ? 'forbidden-flow-answered' : 'forbidden-flow-crossed';
    }
    if (!isUnicast(flow.source) || !isUnicast(flow.destination)) return undefined;
    const [from, to] = [rules.networkOf(flow.source), rules.networkOf(flow.destination)];
    const mayArrive = rules.homesOf(flow.destination).some((home) => permitted.has(home));
    if (to && from) return mayArrive ? undefined : answer ? 'unexplained-answer' : 'blocked';
    const metUplink = flow.sightings.some((one) => rules.hasUplink(segmentOf(one)));
    if (!to && !from) return metUplink ? 'unconfirmed-drop' : 'blocked';
    if (rules.permitsOutside(flow)) return undefined;
    // A made-up source address is answered too, so an exchange opened from "outside" proves less.
    if (answer) return from && rules.believes(answer) ? 'undeclared-egress' : 'unexplained-answer';
    if (from) return metUplink ? 'unconfirmed-drop' : 'blocked';
    return mayArrive ? undefined : 'blocked';
  }

  #followsLoss(flow: Flow): boolean {
    return firstSeen(flow) >= this.#completeUntil;
  }

  /** What was lost cannot excuse a flow that is permitted neither as a request nor as a reply. */
  #isForbiddenBothWays(flow: Flow): boolean {
    if (flow.sightings.length === 1 || flow.isHeadless || this.#table.opposite(flow)) return false;
    return [flow, flow.about ?? reversed(flow)].every((ends) =>
      flow.sightings.every((one) => !this.#mayHaveComeFrom(segmentOf(one), flow, ends)),
    );
  }

  #mayHaveComeFrom(origin: string, flow: Flow, ends: Ends = flow): boolean {
    const permitted = this.rules.permittedFrom(origin, ends);
    return flow.sightings.every((one) => permitted.has(segmentOf(one)));
  }

  /** Anyone can forge a request on their own segment, and then "reply" to it across a router. */
  #strays(reply: Flow): boolean {
    const request = this.#table.opposite(reply);
    if (!request || reply.sightings.length === 1 || this.#followsLoss(reply)) return false;
    const returns = request.sightings.length > 1 && reply.destination === request.source;
    if (returns || reply.sightings.every((one) => wasSeenOn(request, segmentOf(one)))) return false;
    return !this.#mayHaveComeFrom(this.originOf(reply), reply);
  }

  /** A bridge leaves the TTL alone, a router can raise it, and a tunnel hides the first leg. */
  #hasDoubtfulOrigin(flow: Flow): boolean {
    if (this.#followsLoss(flow)) return false;
    const first = flow.sightings.reduce((best, one) => (one.wall < best.wall ? one : best));
    const start = segmentOf(first);
    if (flow.sightings.length > 1 && !this.#mayHaveComeFrom(start, flow)) return true;
    const homes = this.rules.homesOf(flow.source);
    if (homes.length === 0 || homes.includes(start)) return false;
    const isDelivered = this.rules.networkOf(flow.destination)?.name === start;
    return isDelivered && !homes.some((home) => this.#mayHaveComeFrom(home, flow));
  }
}
