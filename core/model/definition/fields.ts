import { z } from 'zod';
import { formatCidr, parseAddressWithPrefix, parseCidr, parseIp } from '../../base/ipv4.ts';
import { HIGHEST_PORT, parseEgressEntry, parseService, SERVICE_HINT } from '../../base/service.ts';
import { type Finding, type Loc, quote } from './diagnostics.ts';

// The renderer's content security policy forbids the code that zod would otherwise generate.
z.config({ jitless: true });

/** A coded problem, at `loc` below the value being checked. */
export type Problem = Omit<Finding, 'loc'> & { loc?: Loc };

/** A schema check whose problems become diagnostics with their own codes. */
export function rule<T>(
  inspect: (value: T) => Problem | Problem[] | undefined,
): (payload: z.core.ParsePayload<T>) => void {
  return ({ value, issues }) => {
    for (const problem of [inspect(value) ?? []].flat()) {
      const { message, loc: path = [] } = problem;
      issues.push({ code: 'custom', input: value, message, path, params: problem, continue: true });
    }
  };
}

export const text = (description: string): z.ZodString => z.string().describe(description);

export const optionalText = (description: string): z.ZodOptional<z.ZodString> =>
  z.string().optional().describe(description);

export const filledText = (description: string): z.ZodString => text(description).min(1);

export const flag = (description: string): z.ZodDefault<z.ZodBoolean> =>
  z.boolean().default(false).describe(description);

/** A list that is empty when omitted. */
export function list<T extends z.ZodType>(
  item: T,
  description: string,
): z.ZodDefault<z.ZodArray<T>> {
  return z.array(item).default([]).describe(description);
}

export const port = z.int().min(1).max(HIGHEST_PORT);

export const scalar = z.union([z.string(), z.int(), z.boolean()]);

const ipv6Address = z.ipv6();
const ipv6Subnet = z.cidrv6();

/** Whether the text is an IPv6 address or subnet. */
export function isIpv6(value: string): boolean {
  if (!value.includes(':')) return false;
  return (value.includes('/') ? ipv6Subnet : ipv6Address).safeParse(value).success;
}

export function ipv6Problem(value: string): Problem {
  const message = `${quote(value)} is IPv6, which ranges cannot use yet.`;
  return { code: 'ipv6-not-realized', message, hint: 'Use IPv4.' };
}

export const ip = z.string().check(
  rule((value) => {
    if (parseIp(value) !== undefined || (isIpv6(value) && !value.includes('/'))) return undefined;
    const hint = value.includes('/')
      ? 'Leave out the prefix length; it comes from the network.'
      : 'Write four numbers from 0 to 255 with no leading zeros, such as 10.0.0.5.';
    return { code: 'invalid-ip', message: `${quote(value)} is not an IP address.`, hint };
  }),
);

export const cidr = z
  .string()
  .check(
    rule((value) => {
      if (parseCidr(value) || isIpv6(value)) return undefined;
      const meant = parseAddressWithPrefix(value)?.subnet;
      const hint = meant
        ? `Its host bits must be zero: write ${formatCidr(meant)}.`
        : 'Write an address and a prefix length up to 32, such as 10.0.0.0/24.';
      return { code: 'invalid-cidr', message: `${quote(value)} is not a subnet.`, hint };
    }),
  )
  .overwrite((value) => {
    const subnet = parseCidr(value);
    return subnet ? formatCidr(subnet) : value;
  });

function icmpProblem(service: string): Problem | undefined {
  if (!/^icmp./.test(service)) return undefined;
  const message = `${quote(service)} has something after "icmp", which takes no port or type.`;
  return { code: 'invalid-icmp-rule', message, hint: 'Write icmp alone.' };
}

export const aclService = z.string().check(
  rule((value) => {
    if (parseService(value)) return undefined;
    const message = `${quote(value)} is not a service with ports from 1 to ${HIGHEST_PORT}.`;
    return icmpProblem(value) ?? { code: 'invalid-allow-entry', message, hint: SERVICE_HINT };
  }),
);

export const egressEntry = z.string().check(
  rule((value) => {
    if (parseEgressEntry(value)) return undefined;
    const address = value.replace(/:(icmp|(tcp|udp)\/[\d-]+)$/, '').replace(/^\[(.*)\]$/, '$1');
    if (isIpv6(address)) return ipv6Problem(value);
    const [destination = '', service = ''] = value.split(':');
    if (/^[\w*-]+(\.[\w-]+)*\.[a-z][\w-]*\.?$/i.test(destination)) {
      const message = `${quote(destination)} is a domain, and egress is filtered by address.`;
      const hint = 'List its addresses instead, such as 203.0.113.7:tcp/443.';
      return { code: 'egress-fqdn-not-realized', message, hint };
    }
    const message = `${quote(value)} is not an egress entry.`;
    const hint = 'Write a subnet with zero host bits or an address, then optionally :tcp/443.';
    return icmpProblem(service) ?? { code: 'invalid-egress-entry', message, hint };
  }),
);
