import { type Loc, matchingLocs, valueAt } from './change.ts';

function locsOf(data: unknown, patterns: readonly string[]): Loc[] {
  return patterns.flatMap((pattern) => matchingLocs(data, pattern));
}

function interfaceReferences(data: unknown): Loc[] {
  const owners = ['hosts.*', 'routers.*', 'attacker'];
  return locsOf(
    data,
    owners.map((owner) => `${owner}.interfaces.*.network`),
  );
}

/** References that are the point of the list item they are in, which goes when their node does. */
export function essentialReferences(data: unknown): Loc[] {
  // With an `ip` of its own, a record's name is only a DNS name.
  const records = matchingLocs(data, 'networks.*.dns.records.*.name').filter(
    (loc) => valueAt(data, [...loc.slice(0, -1), 'ip']) === undefined,
  );
  const others = [
    'routers.*.acl.*.from',
    'routers.*.acl.*.to',
    'defense.telemetry.*.source',
    'defense.telemetry.*.sink',
  ];
  return [...interfaceReferences(data), ...records, ...locsOf(data, others)];
}

/** References that can go by themselves. */
export function optionalReferences(data: unknown): Loc[] {
  return locsOf(data, ['networks.*.gateway', 'networks.*.dns.authoritative.*', 'attacker.host']);
}

/** Every place in range.yaml that names a network or a guest declared elsewhere. */
export function rangeReferences(data: unknown): Loc[] {
  const controllers = matchingLocs(data, 'active_directory.domains.*.dc');
  return [...essentialReferences(data), ...optionalReferences(data), ...controllers];
}

/** `asSink` adds the places where a telemetry sink's name stands for its collector. */
export function challengeReferences(data: unknown, asSink: boolean): Loc[] {
  const keys = ['host', 'segment', 'beacon_segment', ...(asSink ? ['collector'] : [])];
  return locsOf(
    data,
    keys.map((key) => `challenges.*.goals.*.${key}`),
  );
}

export function collectorReferences(data: unknown, asSink: boolean): Loc[] {
  return locsOf(data, ['collectors.*.guest', ...(asSink ? ['collectors.*.name'] : [])]);
}
