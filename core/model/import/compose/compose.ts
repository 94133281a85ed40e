import { quote } from '../../definition/diagnostics.ts';
import type { Mapping } from '../../definition/yaml-source.ts';
import { asMapping } from '../../definition/yaml-source.ts';
import { PROJECT_FOLDER } from '../project.ts';
import { inheritanceCounter, requireAtMost } from '../size-limits.ts';
import type { Machine, Topology } from '../topology.ts';
import { asInteger, asList, asText, asTexts, shown } from '../values.ts';
import type { SourceFile, Warnings } from '../warnings.ts';
import { type LoadOptions, loadModel, type Part } from './load.ts';
import { type ComposeReading, lendersIn } from './mounts.ts';
import { Networks } from './networks.ts';
import {
  allowForwarding,
  networkOwner,
  readDependencies,
  readLinks,
  type Service,
  type Services,
} from './relations.ts';
import { readLimits, readSettings } from './settings.ts';

function isActive(name: string, service: Mapping, profiles: string[], warnings: Warnings): boolean {
  const own = asTexts(service.profiles);
  if (own.length === 0 || profiles.some((one) => one === '*' || own.includes(one))) return true;
  const message = `${quote(name)} is left out, as under Compose. It runs only with the profile ${quote(own[0] ?? '')}.`;
  warnings.add('changed', ['services', name, 'profiles'], message);
  return false;
}

const replicaCount = ({ deploy, scale }: Mapping): number =>
  Math.max(0, asInteger(asMapping(deploy).replicas ?? scale) ?? 1);

function readService(name: string, part: Part, project: string, reading: ComposeReading): Service {
  const { settings: service } = part;
  const loc = ['services', name];
  const count = replicaCount(service);
  if (count === 0) {
    reading.warnings.add('changed', loc, `${quote(name)} has no replicas, and so no guest.`);
    return { name, settings: service, replicas: [] };
  }
  const settings = readSettings(name, part, reading);
  const common = {
    loc,
    service: name,
    image: asText(service.image) ?? (settings.build && `${project}-${name}`.toLowerCase()),
    hostname: asText(service.hostname),
    forwards: false,
    exposed: asList(service.ports).length > 0,
    ...readLimits(service, loc, reading.warnings),
  };
  const replicas = Array.from(
    { length: count },
    (_, index): Machine => ({
      ...common,
      name: count === 1 ? name : `${name}-${index + 1}`,
      settings: { ...settings },
      attachments: [],
    }),
  );
  return { name, settings: service, replicas };
}

function connect(
  services: Services,
  networks: Networks,
  project: string,
  warnings: Warnings,
): void {
  const owners = new Map([...services.values()].map((one) => [one, networkOwner(one, services)]));
  for (const [{ name, settings, replicas }, owner] of owners) {
    const mode = asText(settings.network_mode) ?? 'default';
    if (owner) continue;
    if (!['default', 'none', 'bridge'].includes(mode)) {
      const message = `Dropped network_mode (${shown(mode)}): it would share a network outside the range. The guest is on "default" instead.`;
      warnings.add('isolation', ['services', name, 'network_mode'], message);
    }
    replicas.forEach((machine, index) => {
      const container = asText(settings.container_name) ?? `${project}-${name}-${index + 1}`;
      const names = [name, container, machine.hostname ?? []].flat();
      machine.attachments = networks.attach(machine, settings, names);
    });
  }
  for (const [{ replicas }, owner] of owners) {
    const networkOf = owner?.replicas[0];
    for (const machine of networkOf ? replicas : []) {
      const attachments = networkOf?.attachments.map(({ segment }) => ({ segment }));
      Object.assign(machine, { networkOf, attachments });
    }
  }
}

/** A service may run an image that another one builds. */
function shareBuilds(machines: Machine[]): void {
  const built = new Map(
    machines.flatMap(({ image, settings }) => (settings.build ? [[image, settings.build]] : [])),
  );
  for (const { image, settings } of machines) settings.build ??= built.get(image);
}

/** A built image is named after its content, so no other Dockerfile finds it by the name that it had. */
function warnOfBuiltBases(machines: Machine[], { project, warnings }: LoadOptions): void {
  const withoutTag = (image = ''): string => image.replace(/:latest$/, '');
  const building = machines.filter(({ settings }) => settings.build);
  const built = new Set(building.map(({ image }) => withoutTag(image)));
  const locs = new Map(building.map(({ settings, loc }) => [settings.build, loc]));
  for (const [build, loc] of locs.size > 1 ? locs : []) {
    const path = build?.dockerfile ?? `${build?.context}/Dockerfile`;
    const text = project.read(path.slice(PROJECT_FOLDER.length + 1))?.text ?? '';
    for (const [, base] of text.matchAll(/^[ \t]*FROM +(?:--\S+ +)?(\S+)/gim)) {
      if (!built.has(withoutTag(base))) continue;
      const message = `Its Dockerfile starts from ${quote(base ?? '')}, which this project builds. The range would look for that in a registry: make it a stage of the same Dockerfile.`;
      warnings.add('dropped', [...loc, 'build'], message);
    }
  }
}

export function readCompose(
  file: SourceFile,
  fallbackName: string,
  options: LoadOptions & { profiles: string[] | undefined },
): Topology {
  const { warnings } = options;
  const { model, variables } = loadModel(file, fallbackName, options);
  const project = variables.get('COMPOSE_PROJECT_NAME') ?? '';
  const profiles = options.profiles ?? (variables.get('COMPOSE_PROFILES') ?? '').split(/ *, */);
  const active = [...model.services].filter(([name, { settings }]) =>
    isActive(name, settings, profiles, warnings),
  );
  requireAtMost(
    'machines',
    active.reduce((sum, [, { settings }]) => sum + replicaCount(settings), 0),
  );
  const inherit = inheritanceCounter();
  const mounted = { lent: lendersIn(model), volumes: new Map() };
  const reading = { ...options, model, inherit, ...mounted };
  const services: Services = new Map();
  for (const [name, part] of active) {
    const service = readService(name, part, project, reading);
    const { networks, links } = part.settings;
    inherit([service.replicas[0]?.settings, networks, links], service.replicas.length);
    services.set(name, service);
  }
  const networks = new Networks(model, project, warnings);
  connect(services, networks, project, warnings);
  readLinks(services, reading);
  for (const service of services.values()) readDependencies(service, services, reading);
  const machines = [...services.values()].flatMap(({ replicas }) => replicas);
  warnOfBuiltBases(machines, options);
  shareBuilds(machines);
  allowForwarding(machines, warnings);
  const all = [
    ...new Set([...model.services.values()].flatMap(({ settings }) => asTexts(settings.profiles))),
  ];
  const on = all.filter((one) => profiles.includes(one) || profiles.includes('*'));
  return { name: model.name, segments: networks.segments, machines, profiles: { all, on } };
}
