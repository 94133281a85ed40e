/** Finds what crossed between segments as something other than one IPv4 flow. */

import type { Finding, FindingKind } from '../../format/receipt/statement.ts';
import { cite, type FlowClassifier, firstSeen, segmentOf, wasSeenOn } from './flow-classifier.ts';
import type { Flow, FlowTable } from './flows.ts';
import type { Exchange } from './other-frames.ts';
import type { Printed, Prints } from './prints.ts';
import type { Rules } from './rules.ts';

const IGMP = 2;
/** Less than the opening of SSH or TLS, and more than a scan, a lookup or a probe sends. */
const SESSION_BYTES = 256;

export function crossedFrames({ framePrints }: FlowTable): Finding[] {
  const found = new Map<Exchange, Finding>();
  const kinds = [
    ['packet', 'frame-crossed'],
    ['payload', 'relayed-payload'],
  ] as const;
  for (const [print, kind] of kinds) {
    for (const pair of framePrints.repeats(print, () => true)) {
      const { owner, wall } = pair[0];
      const known = found.get(owner);
      if (known && (known.kind !== kind || (known.packets[0]?.time ?? 0) <= wall)) continue;
      found.set(owner, {
        kind,
        from: { address: owner.from, guest: null },
        to: { address: owner.to, guest: null },
        service: owner.service,
        packets: cite('request', pair),
      });
    }
  }
  return [...found.values()];
}

/** A host on two networks may pass on what it is sent, which is a pivot. A router has an ACL to keep. */
function isRelayedByRouter(rules: Rules, near: Printed<Flow>, far: Flow): boolean {
  const { source, destination } = near.owner;
  const [receiver, sender] = [rules.routerAt(destination), rules.routerAt(far.source)];
  if (receiver) return receiver === sender || far.source === source;
  const isBoundFar = destination === far.destination && rules.networkOf(destination) !== undefined;
  return isBoundFar && sender !== undefined && sender !== rules.routerAt(source);
}

function kindOfRepeat(
  print: keyof Prints,
  rules: Rules,
  [near, far]: [Printed<Flow>, Printed<Flow>],
): FindingKind | undefined {
  if (print === 'payload') {
    return isRelayedByRouter(rules, near, far.owner) ? 'relayed-payload' : undefined;
  }
  if (near.owner.source === 0 && far.owner.source === 0) return 'frame-crossed';
  if (near.ttl - far.ttl === near.owner.sightings.length) return 'forbidden-flow-translated';
  // Every host's report of joining a group is the same.
  return far.owner.protocol === IGMP ? undefined : 'relayed-payload';
}

/** By the flow that went in. Each is judged as a router's ACL sees it: from its true source to its true end. */
export function translatedFlows(table: FlowTable, classifier: FlowClassifier): Map<Flow, Finding> {
  const origins = new Map<Flow, string>();
  for (const flow of table.flows) {
    if (!classifier.isReply(flow)) origins.set(flow, `pcap/${classifier.originOf(flow)}`);
  }
  const isFirstLeg = (flow: Flow, stream: string): boolean => origins.get(flow) === stream;
  const found = new Map<Flow, Finding>();
  for (const print of ['packet', 'payload'] as const) {
    for (const pair of table.packetPrints.repeats(print, isFirstLeg)) {
      const [near, far] = pair;
      if (found.has(near.owner) || wasSeenOn(near.owner, segmentOf(far))) continue;
      const kind = kindOfRepeat(print, classifier.rules, pair);
      const ends = { ...far.owner, source: near.owner.source };
      if (!kind || classifier.rules.permittedFrom(segmentOf(near), ends).has(segmentOf(far)))
        continue;
      found.set(near.owner, classifier.describe(ends, kind, cite('request', pair)));
    }
  }
  return found;
}

/**
 * A relay that encrypts leaves nothing to match, only an order: a guest holds a session with a
 * router, and the router then first sends data to a service that this guest may not reach.
 */
export function pivotsOnRouters(table: FlowTable, classifier: FlowClassifier): Finding[] {
  const { rules } = classifier;
  const [sessions, onward] = [new Map<string, Flow>(), new Map<string, Flow>()];
  const keepFirst = (firsts: Map<string, Flow>, key: string, flow: Flow): void => {
    if (firstSeen(flow) <= firstSeen(firsts.get(key) ?? flow)) firsts.set(key, flow);
  };
  for (const flow of table.flows) {
    const { source, destination, protocol, destinationPort, carried } = flow;
    const [sender, receiver] = [rules.routerAt(source), rules.routerAt(destination)];
    if (carried === 0 || sender === receiver || classifier.isReply(flow)) continue;
    if (sender)
      keepFirst(onward, `${sender.name} ${destination} ${protocol} ${destinationPort}`, flow);
    // The gateway is no guest, and its DHCP offers are this long.
    if (receiver && carried >= SESSION_BYTES && !flow.isFromGateway) {
      const guest = `${classifier.originOf(flow)} ${rules.ownerOf(source)?.name}`;
      keepFirst(sessions, `${receiver.name} ${guest}`, flow);
    }
  }
  return [...sessions.values()].flatMap((session) =>
    [...onward.values()].flatMap((flow) => {
      const isSameRouter = rules.routerAt(flow.source) === rules.routerAt(session.destination);
      if (!isSameRouter || firstSeen(flow) < firstSeen(session)) return [];
      const ends = { ...flow, source: session.source };
      const permitted = rules.permittedFrom(classifier.originOf(session), ends);
      if (flow.sightings.every((one) => permitted.has(segmentOf(one)))) return [];
      const packets = cite('request', [...session.sightings, ...flow.sightings]);
      return classifier.describe(ends, 'router-pivot', packets);
    }),
  );
}
