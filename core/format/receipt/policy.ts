/** The containment policy, as a run declares it: all of the plan that says what may go where. */
import { z } from 'zod';
import { parseCidr, parseIp } from '../../base/ipv4.ts';
import { declaredResolvers } from '../../model/plan/egress.ts';
import type { Plan } from '../../model/plan/types.ts';

const cidr = z.string().refine((text) => parseCidr(text) !== undefined);
const ip = z.string().refine((text) => parseIp(text) !== undefined);
const service = z.union([
  z.object({ protocol: z.literal('icmp') }),
  z.object({ protocol: z.enum(['tcp', 'udp']), from: z.int(), to: z.int() }),
]);
const egress = z.array(z.object({ cidr, service: service.nullable() }));
const match = z.union([z.object({ device: z.string() }), z.object({ cidrs: z.array(cidr) })]);
const rule = z.object({
  source: match,
  destination: match,
  action: z.enum(['allow', 'deny']),
  services: z.array(service),
});

/** How the MAC of each network's service begins. All that comes from outside comes by way of one. */
export const GATEWAY_MAC_PREFIX = '02:52:53:01';

export const policySchema = z.object({
  name: z.literal('containment'),
  networks: z.array(
    z.object({ name: z.string(), cidr, mode: z.enum(['isolated', 'nat', 'routed']), egress }),
  ),
  guests: z.array(
    z.object({
      name: z.string(),
      role: z.string(),
      interfaces: z.array(z.object({ device: z.string(), network: z.string(), ip })),
      acl: z.array(rule),
    }),
  ),
  foothold: z.object({ guest: z.string(), egress: z.union([z.enum(['none', 'open']), egress]) }),
  /** The networks that were really connected to the outside. */
  uplinks: z.array(z.string()),
  /** Present when private addresses had to be named. The name servers always are. */
  private_addresses: z.object({ resolvers: z.array(ip) }).optional(),
  /** Present when no guest could send under a gateway's MAC. */
  guarded_gateways: z.literal(true).optional(),
});

export type Policy = z.infer<typeof policySchema>;

export function containmentPolicy(plan: Plan, uplinks: string[]): Policy {
  const private_addresses = { resolvers: declaredResolvers(plan) };
  return policySchema.parse({
    ...plan,
    name: 'containment',
    uplinks,
    private_addresses,
    guarded_gateways: true,
  });
}
