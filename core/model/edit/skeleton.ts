import { parseCidr, parseIp } from '../../base/ipv4.ts';
import type { Range } from '../definition/schema.ts';
import type { RangeValidation } from '../definition/validate.ts';
import { asMapping, isMapping, valueAt } from '../definition/yaml-source.ts';
import { listAt } from './change.ts';
import { type Outline, type OutlineGuest, outlineOf } from './outline.ts';

/**
 * The names, interfaces and subnets of a definition that may have errors, in the shape of a range.
 * It is enough to give out addresses and to check references against, and for nothing else.
 */
export function skeletonOf({ data, networks, guests, foothold }: Outline): Range {
  const declared = new Set(networks.map(({ name }) => name));
  const inRole = (role: OutlineGuest['role']): object[] =>
    guests
      .filter((guest) => guest.role === role)
      .map(({ name, interfaces }) => ({
        name,
        interfaces: interfaces
          .filter(({ network }) => declared.has(network))
          .map(({ network, ip = '' }) =>
            parseIp(ip) === undefined ? { network } : { network, ip },
          ),
      }));
  const skeleton = {
    networks: networks.map(({ name, cidr, loc }) => ({
      ...(valueAt(data, loc) as object),
      name,
      // A subnet that cannot be read has no addresses to give.
      cidr: parseCidr(cidr) ? cidr : '0.0.0.0/32',
    })),
    hosts: inRole('host'),
    routers: inRole('router'),
    attacker: inRole('attacker')[0] ?? { host: foothold },
    variables: asMapping(data.variables),
    defense: { telemetry: listAt(data, ['defense', 'telemetry']).filter(isMapping) },
  };
  return skeleton as Range;
}

/** What other files are checked against, so that an error in range.yaml does not hide theirs. */
export function referableIn({ draft, source, issues }: RangeValidation): Range | undefined {
  if (draft || issues.some(({ code }) => code === 'yaml-syntax')) return draft;
  const outline = outlineOf(source.value);
  return outline.nodes.size > 0 ? skeletonOf(outline) : undefined;
}
