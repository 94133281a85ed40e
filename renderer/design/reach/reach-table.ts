import { contains, ipOf, subnetOf } from '../../../core/base/ipv4.ts';
import { accessBetween, type Reach } from '../../../core/model/plan/reach.ts';
import type { Plan } from '../../../core/model/plan/types.ts';

/** What one guest can open on another. */
export interface Access {
  allowed: Reach[];
  /** `everything`, `nothing`, or the services. */
  summary: string;
  /** The rules that pass it, or else why it passes or does not. */
  reason: string;
}

/** Answers for any pair of guests, working each out once for all guests that policy treats alike. */
export class ReachTable {
  /** Guests that no rule or route tells apart, the foothold's group first. */
  readonly groups: string[][];
  private readonly plan: Plan;
  private readonly groupOf = new Map<string, number>();
  private readonly known = new Map<string, Access>();

  constructor(plan: Plan) {
    this.plan = plan;
    const named = plan.guests.flatMap(({ acl, routes }) => [
      ...acl
        .flatMap(({ source, destination }) => [source, destination])
        .flatMap((end) => ('cidrs' in end ? end.cidrs : [])),
      ...routes.flatMap(({ to, via }) => [to, via]),
    ]);
    const subnets = [...new Set(named)].map(subnetOf);
    const groups = new Map<string, string[]>([[plan.foothold.guest, []]]);
    for (const { name, role, interfaces } of plan.guests) {
      const traits = interfaces.map(({ network, ip }) => {
        const address = ipOf(ip);
        return [
          network,
          subnets.flatMap((subnet, index) => (contains(subnet, address) ? index : [])),
        ];
      });
      const id = role === 'router' || name === plan.foothold.guest ? name : JSON.stringify(traits);
      const group = groups.get(id) ?? [];
      group.push(name);
      groups.set(id, group);
    }
    this.groups = [...groups.values()];
    this.groups.forEach((group, index) => {
      for (const name of group) this.groupOf.set(name, index);
    });
  }

  between(from: string, to: string): Access {
    const id = `${this.groupOf.get(from)} ${this.groupOf.get(to)}`;
    const access = this.known.get(id) ?? this.workOut(from, to);
    this.known.set(id, access);
    return access;
  }

  private workOut(from: string, to: string): Access {
    const { allowed, summary, deciding } = accessBetween(this.plan, from, to);
    const reasons = deciding.map(({ rule, explanation }) => {
      if (!rule) return explanation;
      return rule.index === null
        ? `no rule of ${rule.router} matches`
        : `${rule.router}, rule ${rule.index + 1}`;
    });
    return { allowed, summary, reason: [...new Set(reasons)].join('; ') };
  }
}

const tables = new WeakMap<Plan, ReachTable>();

export function reachTableOf(plan: Plan): ReachTable {
  const table = tables.get(plan) ?? new ReachTable(plan);
  tables.set(plan, table);
  return table;
}
