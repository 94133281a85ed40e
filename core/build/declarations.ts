import type { Verification } from '../format/build/manifest.ts';
import type { Loc } from '../model/definition/diagnostics.ts';
import type { Host } from '../model/definition/schema.ts';
import { enablingUnit } from './activities.ts';
import type { Observation } from './observe.ts';

type Service = Host['services'][number];
type Finding = Pick<Verification, 'ok' | 'observed'>;

/** Whether a declared version is a leading part of a Debian version's upstream part. */
export function versionMatches(declared: string, installed: string): boolean {
  const withoutEpoch = (version: string): string => version.replace(/^\d+:/, '');
  const wanted = withoutEpoch(declared);
  if (wanted === withoutEpoch(installed)) return true;
  const upstream = withoutEpoch(installed).replace(/-[^-]*$/, '');
  if (upstream.includes('~') && !wanted.includes('~')) return false;
  return wanted !== '' && upstream.startsWith(wanted) && !/\d/.test(upstream.charAt(wanted.length));
}

function checkSoftware(service: Service, { listeners, packages }: Observation): Finding {
  const programs = listeners.get(service.port ?? 0) ?? [];
  // With socket activation systemd holds the port too, and says nothing of the service's version.
  const owner = programs
    .map((path) => packages.get(path))
    .find((found) => found && found.name !== 'systemd');
  const found = service.package
    ? packages.get(service.package)
    : (owner ?? packages.get(service.name));
  if (found) {
    const ok = service.version === undefined || versionMatches(service.version, found.version);
    return { ok, observed: `${found.name} ${found.version}` };
  }
  if (service.package) {
    const listener = owner ? `; the listener belongs to ${owner.name} ${owner.version}` : '';
    return { ok: false, observed: `${service.package} is not installed${listener}` };
  }
  const byProgram = programs.length > 0 ? `no package owns ${programs.join(' or ')}, and ` : '';
  return { ok: false, observed: `${byProgram}no package is named ${service.name}` };
}

function checkService(service: Service, observation: Observation): Finding {
  const { port, version, package: name } = service;
  const findings: Finding[] = [];
  if (port !== undefined) {
    const ok = observation.listeners.has(port);
    const others = [...observation.listeners.keys()].sort((a, b) => a - b).slice(0, 20);
    const silence = `nothing listens on ${port} (open ports: ${others.join(', ') || 'none'})`;
    findings.push({ ok, observed: ok ? `listening on ${port}` : silence });
  }
  if (version ?? name) findings.push(checkSoftware(service, observation));
  const observed = findings.map((finding) => finding.observed).join(', ');
  return { ok: findings.every(({ ok }) => ok), observed: observed || 'nothing to check' };
}

function describeService({ port, version, package: name }: Service): string {
  const parts = [
    port && `port ${port}`,
    name && `package ${name}`,
    version && `version ${version}`,
  ];
  return parts.filter(Boolean).join(', ') || 'a name only';
}

/** Each of a host's declarations against what was seen, with its place in the host. */
export function checkDeclarations(
  host: Host,
  observation: Observation,
): { result: Verification; loc: Loc }[] {
  const guest = host.name;
  const services = host.services.map((service): Verification => {
    const declared = describeService(service);
    return {
      guest,
      kind: 'service',
      name: service.name,
      declared,
      ...checkService(service, observation),
    };
  });
  const vulnerabilities = host.vulnerabilities.map(({ id, service }): Verification => {
    const ok = services.find(({ name }) => name === service)?.ok ?? true;
    const observed = service
      ? `${service} ${ok ? 'verified' : 'failed'}`
      : 'vacuous: it names no service';
    return {
      guest,
      kind: 'vulnerability',
      name: id,
      ok,
      declared: service ? `in ${service}` : 'no service',
      observed,
    };
  });
  const activities = host.scheduled_activity.map((activity, index): Verification => {
    const unit = enablingUnit(activity, index);
    const state = observation.units.get(unit) || 'absent';
    const declared = activity.schedule ?? '';
    return {
      guest,
      kind: 'activity',
      name: activity.script,
      ok: state === 'enabled',
      declared,
      observed: `${unit} is ${state}`,
    };
  });
  return Object.entries({ services, vulnerabilities, scheduled_activity: activities }).flatMap(
    ([key, results]) => results.map((result, index) => ({ result, loc: [key, index] })),
  );
}
