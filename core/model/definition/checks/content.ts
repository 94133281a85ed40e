import { quote } from '../diagnostics.ts';
import type { CheckContext } from './context.ts';

export function checkServices(context: CheckContext): void {
  context.range.hosts.forEach((host, position) => {
    const services = new Set<string>();
    host.services.forEach(({ name }, index) => {
      if (services.has(name)) {
        const loc = ['hosts', position, 'services', index, 'name'];
        const message = `${quote(host.name)} already has a service ${quote(name)}.`;
        context.error('duplicate-service-name', loc, message, 'Rename or remove one of them.');
      }
      services.add(name);
    });
    host.vulnerabilities.forEach(({ service }, index) => {
      if (service === undefined) return;
      const loc = ['hosts', position, 'vulnerabilities', index, 'service'];
      context.expectName('vulnerability-undeclared-service', loc, 'service', service, services);
    });
  });
}

export function checkTelemetry(context: CheckContext): void {
  const code = 'telemetry-undeclared-guest';
  context.range.defense?.telemetry.forEach(({ source, sink }, index) => {
    const loc = ['defense', 'telemetry', index];
    context.expectName(code, [...loc, 'source'], 'guest', source, context.guestsByName);
    if (context.guestsByName.has(sink)) return;
    const hint = 'That is fine for a sink outside the range; otherwise name a guest.';
    context.warn(code, [...loc, 'sink'], `The sink ${quote(sink)} is not a guest.`, hint);
  });
}

export function checkDirectory(context: CheckContext): void {
  const domains = context.range.active_directory?.domains ?? [];
  const domainNames = new Set(domains.map(({ name }) => name));
  const hosts = new Set(context.range.hosts.map(({ name }) => name));
  domains.forEach(({ dc, parent }, index) => {
    const loc = ['active_directory', 'domains', index];
    context.expectName('ad-undeclared-dc', [...loc, 'dc'], 'host', dc, hosts);
    if (parent === undefined) return;
    context.expectName('ad-undeclared-parent', [...loc, 'parent'], 'domain', parent, domainNames);
  });
}
