import type { LucideIcon } from 'lucide-react';
import { formatService } from '../../core/base/service.ts';
import type { Rule } from '../../core/model/edit/rule-operations.ts';
import type { Plan, PlanGuest } from '../../core/model/plan/types.ts';
import type { Tone } from '../ui/Badge.tsx';

/** What is drawn of a range. Unlike a plan, it can describe one that is not finished yet. */
export interface Picture {
  segments: PictureSegment[];
  guests: PictureGuest[];
}

export interface PictureSegment {
  name: string;
  cidr: string;
  mode: string;
  /** Such as `DHCP`. */
  serves: string[];
}

export interface PictureGoal {
  id: string;
  type: string;
  isAchieved?: boolean;
}

export interface PictureGuest {
  name: string;
  role: PlanGuest['role'];
  isWindows: boolean;
  isFoothold: boolean;
  isVm: boolean;
  image: string;
  interfaces: { network: string; ip?: string }[];
  /** The guest whose interfaces those are, if this one only shares them. */
  networkOf?: string;
  /** Such as `ssh:22`. */
  services: string[];
  /** The ids of its vulnerabilities and misconfigurations. */
  weaknesses: string[];
  holdsSensitiveData: boolean;
  rules: Rule[];
  goals: PictureGoal[];
}

/** What a view has to say about one guest, shown on its card. */
export interface Mark {
  tone: Tone;
  text: string;
  /** In place of the tone's. */
  icon?: LucideIcon;
}

export type HostedGoal = PictureGoal & { host?: string | null };

/** Challenges often repeat a goal, which is drawn once. */
export function goalsByHost(goals: readonly HostedGoal[]): Map<string, PictureGoal[]> {
  const byHost = new Map<string, Map<string, PictureGoal>>();
  for (const { host, id, type, isAchieved } of goals) {
    if (host) byHost.set(host, (byHost.get(host) ?? new Map()).set(id, { id, type, isAchieved }));
  }
  return new Map([...byHost].map(([host, byId]) => [host, [...byId.values()]]));
}

export function pictureOfPlan(plan: Plan, goals: readonly HostedGoal[] = []): Picture {
  const hosted = goalsByHost(goals);
  return {
    segments: plan.networks.map(({ name, cidr, mode, dhcp, dns }) => ({
      name,
      cidr,
      mode,
      serves: [...(dhcp ? ['DHCP'] : []), ...(dns.served ? ['DNS'] : [])],
    })),
    guests: plan.guests.map((guest) => ({
      name: guest.name,
      role: guest.role,
      isWindows: guest.os === 'windows',
      isFoothold: guest.name === plan.foothold.guest,
      isVm: guest.kind === 'vm',
      goals: hosted.get(guest.name) ?? [],
      image: guest.image.name,
      interfaces: guest.interfaces.map(({ network, ip }) => ({ network, ip })),
      networkOf: guest.network_of,
      services: [],
      weaknesses: [],
      holdsSensitiveData: false,
      rules: guest.acl.map(({ from, to, action, services }) => ({
        from,
        to,
        action,
        services: services.map(formatService),
      })),
    })),
  };
}

/** As many items as fit in `room` characters, then a count of the rest. */
export function summarize(items: readonly string[], room: number): string {
  for (let shown = Math.min(items.length, room); shown > 0; shown--) {
    const rest = shown < items.length ? ` +${items.length - shown}` : '';
    const text = items.slice(0, shown).join(' ') + rest;
    if (text.length <= room) return text;
    if (shown === 1) return shorten(items[0] ?? '', room - rest.length) + rest;
  }
  return '';
}

/** Drops the middle, since names in a range tend to differ at their ends. */
export function shorten(text: string, room: number): string {
  if (text.length <= room) return text;
  const tail = Math.max(0, Math.floor((room - 1) / 3));
  return `${text.slice(0, Math.max(0, room - 1 - tail))}…${text.slice(text.length - tail)}`;
}
