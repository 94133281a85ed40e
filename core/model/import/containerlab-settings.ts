/** What a containerlab node says of its own container. */
import { messageOf } from '../../base/errors.ts';
import type { ContainerSettings } from '../definition/container-schema.ts';
import { type Loc, quote } from '../definition/diagnostics.ts';
import type { Mapping } from '../definition/yaml-source.ts';
import { asMapping } from '../definition/yaml-source.ts';
import { splitWords } from '../edit/command-line.ts';
import { joinPath } from './project.ts';
import {
  boundMount,
  capabilities,
  healthTest,
  ownSysctls,
  type Reading,
  restartOf,
} from './shared-settings.ts';
import {
  asInteger,
  asMegabytes,
  asSeconds,
  asText,
  asTexts,
  mapValues,
  scalarText,
} from './values.ts';
import type { Warnings } from './warnings.ts';

export interface Layer {
  settings: Mapping;
  loc: Loc;
}

export const SETTING_KEYS = [
  'cmd',
  'entrypoint',
  'env',
  'env-files',
  'binds',
  'user',
  'sysctls',
  'cap-add',
  'dns',
  'healthcheck',
  'restart-policy',
  'shm-size',
];

export function commandOf(written: unknown, loc: Loc, warnings: Warnings): string[] | undefined {
  try {
    return typeof written === 'string' ? splitWords(written) : undefined;
  } catch (error) {
    warnings.add('dropped', loc, `Dropped this command. ${messageOf(error)}`);
    return undefined;
  }
}

function readEnvironment(layers: Layer[], { project, warnings }: Reading): Record<string, string> {
  const fromFiles = layers.flatMap(({ settings, loc }) =>
    asTexts(settings['env-files']).flatMap((path, index) => {
      const file = project.read(joinPath('.', path));
      if (file) return [...project.variablesIn(file, new Map())];
      const message = `The guest lacks the variables of ${quote(path)}, which ${project.whyNot(project.find(path))}.`;
      warnings.add('dropped', [...loc, 'env-files', index], message);
      return [];
    }),
  );
  const written = layers.flatMap(({ settings }) =>
    Object.entries(mapValues(asMapping(settings.env), scalarText)),
  );
  return Object.fromEntries([...fromFiles, ...written]);
}

function readBinds(name: string, layers: Layer[], reading: Reading): ContainerSettings['mounts'] {
  const mounts = layers.flatMap(({ settings, loc }) =>
    asTexts(settings.binds).flatMap((entry, index) => {
      const [source = '', target, options = ''] = entry
        .replaceAll('__clabNodeName__', name)
        .split(':');
      if (target === undefined) return { target: source };
      const mount = { target, read_only: options.split(',').includes('ro') || undefined };
      return boundMount(joinPath('.', source), mount, [...loc, 'binds', index], reading) ?? [];
    }),
  );
  return [...new Map(mounts.map((mount) => [mount.target, mount])).values()];
}

/** Lists and mappings add up over the layers. Of any other value, the node's own stands. */
export function readNodeSettings(
  name: string,
  layers: Layer[],
  reading: Reading,
): ContainerSettings {
  const { warnings } = reading;
  const last = (key: string): [unknown, Loc] => {
    const { settings, loc } =
      layers.findLast((layer) => key in layer.settings) ?? (layers.at(-1) as Layer);
    return [settings[key], [...loc, key]];
  };
  const [dns, check] = [asMapping(last('dns')[0]), asMapping(last('healthcheck')[0])];
  const sysctls = Object.assign({}, ...layers.map(({ settings }) => asMapping(settings.sysctls)));
  const [add, addedAt] = last('cap-add');
  return {
    entrypoint: commandOf(...last('entrypoint'), warnings),
    command: commandOf(...last('cmd'), warnings),
    environment: readEnvironment(layers, reading),
    user: asText(last('user')[0]),
    mounts: readBinds(name, layers, reading),
    healthcheck: {
      test: healthTest(check.test),
      interval_s: asSeconds(check.interval),
      timeout_s: asSeconds(check.timeout),
      retries: asInteger(check.retries),
      start_period_s: asSeconds(check['start-period']),
    },
    ...restartOf(asText(last('restart-policy')[0]) ?? 'no'),
    after_start: [],
    dns: asTexts(dns.servers),
    dns_search: asTexts(dns.search),
    dns_options: asTexts(dns.options),
    sysctls: ownSysctls(sysctls, last('sysctls')[1], warnings),
    shm_size_mb: asMegabytes(last('shm-size')[0]),
    ...capabilities({ add, isPrivileged: true }, addedAt, warnings),
  };
}
