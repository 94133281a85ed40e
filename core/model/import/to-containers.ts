/** Makes `containers` of range.studio.yaml from the machines' settings. */
import { type ContainerSettings, containerSchema } from '../definition/container-schema.ts';
import { isMapping } from '../definition/yaml-source.ts';
import type { Machine, Segment } from './topology.ts';
import { mapValues } from './values.ts';
import type { Warnings } from './warnings.ts';

type NameOf = (part: Machine | Segment) => string;

/** These stand or fall whole. Of any other list or mapping, a bad item is dropped alone. */
const WHOLE = ['build', 'entrypoint', 'command', 'healthcheck'];

/** Undefined when nothing is left. An empty entrypoint does say something. */
function validPart(key: string, value: unknown, onFault: (message: string) => void): unknown {
  const isValid = (candidate: unknown): boolean => {
    const issue = containerSchema.safeParse({ [key]: candidate }).error?.issues[0];
    if (issue) onFault(issue.message.replace(/\.?$/, '.'));
    return !issue;
  };
  const defined = isMapping(value) ? mapValues(value, (item) => item) : value;
  const isWhole = WHOLE.includes(key) || typeof defined !== 'object';
  let kept: unknown;
  if (isWhole) kept = isValid(defined) ? defined : undefined;
  else if (Array.isArray(defined)) kept = defined.filter((item) => isValid([item]));
  else
    kept = mapValues({ ...defined }, (item, name) =>
      isValid({ [name]: item }) ? item : undefined,
    );
  const isEmpty = typeof kept === 'object' && Object.keys(kept ?? {}).length === 0;
  return isEmpty && key !== 'entrypoint' ? undefined : kept;
}

/** Undefined when every interface has the name that it would get anyway. */
function interfaceNames(
  machine: Machine,
  nameOf: NameOf,
  warnings: Warnings,
): Record<string, string> | undefined {
  const { attachments, loc } = machine;
  const names = attachments.map(({ device }, index) => device ?? `eth${index}`);
  if (names.every((name, index) => name === `eth${index}`)) return undefined;
  const given = Object.fromEntries(
    attachments.map(({ segment }, index) => [nameOf(segment), names[index] as string]),
  );
  const isUsable = containerSchema.safeParse({ interface_names: given }).success;
  if (isUsable && new Set(names).size === names.length) return given;
  warnings.add(
    'changed',
    loc,
    `The interfaces of "${machine.name}" are renamed eth0, eth1 and so on, in order.`,
  );
  return undefined;
}

function settingsOf(machine: Machine, nameOf: NameOf, warnings: Warnings): ContainerSettings {
  const { settings, dependsOn = [], links = [], networkOf, loc } = machine;
  const related: ContainerSettings = {
    depends_on: Object.fromEntries(
      [...dependsOn].map(([other, progress]) => [nameOf(other), progress]),
    ),
    network_of: networkOf && nameOf(networkOf),
    interface_names: interfaceNames(machine, nameOf, warnings),
    extra_hosts: {
      ...Object.fromEntries([...links].map(([name, { ip }]) => [name, ip as string])),
      ...settings.extra_hosts,
    },
  };
  const all: Record<string, unknown> = { ...settings, ...related };
  // In the schema's order, which reads from what a guest runs down to the details.
  return mapValues(containerSchema.shape, (_, key) =>
    validPart(key, all[key], (fault) =>
      warnings.add('dropped', loc, `Dropped a value of ${key}: ${fault}`),
    ),
  );
}

export function toContainers(
  machines: Machine[],
  nameOf: NameOf,
  warnings: Warnings,
): Record<string, ContainerSettings> {
  const entries = machines.map(
    (machine) => [nameOf(machine), settingsOf(machine, nameOf, warnings)] as const,
  );
  return Object.fromEntries(entries.filter(([, settings]) => Object.keys(settings).length > 0));
}
