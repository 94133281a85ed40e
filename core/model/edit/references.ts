import type { Loc } from '../definition/diagnostics.ts';
import { valueAt } from '../definition/yaml-source.ts';
import { matchingLocs } from './change.ts';

/** One key of every interface of every guest. */
export function interfaceLocs(data: unknown, key: string): Loc[] {
  const owners = ['hosts.*', 'routers.*', 'attacker'];
  return matchingLocs(data, ...owners.map((owner) => `${owner}.interfaces.*.${key}`));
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
  return [...interfaceLocs(data, 'network'), ...records, ...matchingLocs(data, ...others)];
}

/** References that can go by themselves. */
export function optionalReferences(data: unknown): Loc[] {
  return matchingLocs(
    data,
    'networks.*.gateway',
    'networks.*.dns.authoritative.*',
    'attacker.host',
  );
}

/** Every place in range.yaml that names a network or a guest declared elsewhere. */
export function rangeReferences(data: unknown): Loc[] {
  const controllers = matchingLocs(data, 'active_directory.domains.*.dc');
  return [...essentialReferences(data), ...optionalReferences(data), ...controllers];
}

/** `asSink` adds the places where a telemetry sink's name stands for its collector. */
export function challengeReferences(data: unknown, asSink: boolean): Loc[] {
  const keys = ['host', 'segment', 'beacon_segment', ...(asSink ? ['collector'] : [])];
  return matchingLocs(data, ...keys.map((key) => `challenges.*.goals.*.${key}`));
}

export function collectorReferences(data: unknown, asSink: boolean): Loc[] {
  return matchingLocs(data, 'collectors.*.guest', ...(asSink ? ['collectors.*.name'] : []));
}
