/** What services say of each other: shared networks, links, order and forwarding. */
import { quote } from '../../definition/diagnostics.ts';
import type { Mapping } from '../../definition/yaml-source.ts';
import { asMapping } from '../../definition/yaml-source.ts';
import type { Machine } from '../topology.ts';
import { asText, asTexts, isOn, textOf } from '../values.ts';
import type { Warnings } from '../warnings.ts';
import type { ComposeReading } from './mounts.ts';

export interface Service {
  name: string;
  settings: Mapping;
  replicas: Machine[];
}

export type Services = Map<string, Service>;

const CONDITIONS = new Map<unknown, 'healthy' | 'completed'>([
  ['service_healthy', 'healthy'],
  ['service_completed_successfully', 'completed'],
]);

/** The service whose network this one shares, following one that itself shares another's. */
export function networkOwner(service: Service, services: Services): Service | undefined {
  const chain = new Set([service]);
  for (const { settings } of chain) {
    const [, kind, name = ''] =
      /^(service|container):(.+)$/.exec(textOf(settings.network_mode)) ?? [];
    if (!kind) break;
    const owner =
      kind === 'service'
        ? services.get(name)
        : [...services.values()].find((other) => other.settings.container_name === name);
    if (!owner?.replicas[0] || chain.has(owner)) return undefined;
    chain.add(owner);
  }
  return chain.size > 1 ? [...chain].at(-1) : undefined;
}

export function readDependencies(
  { name, settings, replicas }: Service,
  services: Services,
  { warnings, inherit }: ComposeReading,
): void {
  const implied = [...asTexts(settings.links), ...asTexts(settings.volumes_from)].map(
    (entry) => entry.split(':')[0] ?? '',
  );
  const awaited = {
    ...Object.fromEntries(
      implied.filter((other) => services.has(other)).map((other) => [other, {}]),
    ),
    ...asMapping(settings.depends_on),
  };
  const dependsOn: Machine['dependsOn'] = new Map();
  for (const [other, written] of Object.entries(awaited)) {
    const { condition, required = 'true' } = asMapping(written);
    const progress = CONDITIONS.get(condition) ?? 'started';
    for (const machine of services.get(other)?.replicas ?? []) dependsOn.set(machine, progress);
    if (services.has(other) || !isOn(required)) continue;
    const message = `${quote(name)} does not wait for ${quote(other)}, which is not among the services that run.`;
    warnings.add('dropped', ['services', name, 'depends_on'], message);
  }
  inherit(
    [...dependsOn].map(([{ name }, progress]) => [name, progress]),
    replicas.length,
  );
  for (const machine of replicas) machine.dependsOn = dependsOn;
}

/** A link's alias becomes a DNS record, unless another service has that name or means another by it. */
export function readLinks(services: Services, { warnings, inherit }: ComposeReading): void {
  const links = [...services.values()].flatMap((from) =>
    asTexts(from.settings.links).map((entry, index) => {
      const [name = '', alias = name] = entry.split(':');
      return { from, to: services.get(name), alias, loc: ['services', from.name, 'links', index] };
    }),
  );
  const meanings = new Map(
    [...services].map(([name, service]) => [name, new Set<unknown>([service])]),
  );
  for (const { alias, to } of links)
    meanings.set(alias, (meanings.get(alias) ?? new Set()).add(to));
  for (const { from, to, alias, loc } of links) {
    inherit(alias, to?.replicas.length);
    const own = new Set(from.replicas[0]?.attachments.map(({ segment }) => segment));
    const reached = (to?.replicas ?? [])
      .flatMap((machine) => (machine.networkOf ?? machine).attachments)
      .filter(({ segment }) => own.has(segment));
    const [first] = reached;
    if (!first) {
      warnings.add(
        'dropped',
        loc,
        `Dropped the link ${quote(alias)}: no such service runs on a network of ${quote(from.name)}.`,
      );
    } else if (meanings.get(alias)?.size === 1) {
      for (const { aliases } of reached) aliases?.push(alias);
    } else
      for (const machine of from.replicas)
        machine.links = (machine.links ?? new Map()).set(alias, first);
  }
}

/**
 * Under Compose nothing is routed through a service, so none becomes a router. One that may set its
 * own routes can still use a neighbour as one, and labs that do give both of them `NET_ADMIN`.
 */
export function allowForwarding(machines: Machine[], warnings: Warnings): void {
  const routing = machines.filter(
    ({ settings, networkOf }) => !networkOf && !settings.cap_drop?.includes('NET_ADMIN'),
  );
  const counts = new Map<unknown, number>();
  for (const { segment } of routing.flatMap(({ attachments }) => attachments))
    counts.set(segment, (counts.get(segment) ?? 0) + 1);
  for (const { settings, attachments } of routing) {
    if (attachments.length > 1 && attachments.some(({ segment }) => (counts.get(segment) ?? 0) > 1))
      settings.sysctls = { 'net.ipv4.ip_forward': '1', ...settings.sysctls };
  }
  for (const { name, loc, settings, attachments } of machines) {
    if (attachments.length < 2 || asText(settings.sysctls?.['net.ipv4.ip_forward']) !== '1')
      continue;
    const message = `${quote(name)} forwards for any guest that routes through it, as under Compose. Unless you make it a router, such traffic counts as a breach of containment.`;
    warnings.add('isolation', loc, message);
  }
}
