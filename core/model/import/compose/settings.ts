/** What a service says of its own container. */

import {
  type ContainerSettings,
  type Healthcheck,
  MAX_PROCESSES,
} from '../../definition/container-schema.ts';
import { type Loc, quote } from '../../definition/diagnostics.ts';
import { asMapping, isMapping, type Mapping, valueAt } from '../../definition/yaml-source.ts';
import {
  capabilities,
  healthTest,
  ownSysctls,
  type Reading,
  restartOf,
} from '../shared-settings.ts';
import type { Machine } from '../topology.ts';
import {
  asInteger,
  asList,
  asMegabytes,
  asPairs,
  asPositive,
  asSeconds,
  asText,
  asTexts,
  isOn,
  mapValues,
  scalarText,
  textOf,
} from '../values.ts';
import { SHARED_RISKS, type Warnings } from '../warnings.ts';
import { readBuild } from './build.ts';
import { commandOf } from './command.ts';
import type { Part } from './load.ts';
import type { Item } from './long-forms.ts';
import { type ComposeReading, readMounts } from './mounts.ts';

const USED_KEYS =
  `build cap_add cap_drop command configs container_name cpu_count cpus depends_on deploy
  dns dns_opt dns_search domainname entrypoint env_file environment expose extra_hosts group_add
  healthcheck hostname image init links mac_address mem_limit network_mode networks pids_limit
  post_start profiles restart scale secrets security_opt shm_size stdin_open stop_grace_period
  stop_signal sysctls tmpfs tty ulimits user volumes volumes_from working_dir`.split(/\s+/);
const FOR_THE_ENGINE = 'only the engine and its tools read it, and the guest is the same';
const OWN_LIMITS = 'the guest has the CPUs and memory that range.yaml gives it, and no swap';
const OMISSIONS = {
  risks: {
    ...SHARED_RISKS,
    pid: "show the host's or another container's processes",
    ipc: 'share memory with the host or another container',
    uts: "share the host's name",
    userns_mode: "run with the host's users",
    cgroup: "share the host's control groups",
    device_cgroup_rules: "open the host's devices to a guest",
    gpus: "hand the host's devices to a guest",
    external_links: 'reach containers outside the range',
    use_api_socket: 'give a guest control of the engine',
  },
  effects: {
    labels: FOR_THE_ENGINE,
    label_file: FOR_THE_ENGINE,
    annotations: FOR_THE_ENGINE,
    attach: FOR_THE_ENGINE,
    logging: "the guest's output goes into the run's record",
    pull_policy: 'an image is fetched when the engine does not have it',
    develop: 'files are copied in at each start, and not watched',
    platform: "the image is that of the engine's own platform",
    runtime: "the guest runs under the engine's usual runtime",
    read_only: 'the guest can write to its own files',
    pre_stop: 'it is not run',
    mem_reservation: OWN_LIMITS,
    memswap_limit: OWN_LIMITS,
    mem_swappiness: OWN_LIMITS,
    cpu_shares: OWN_LIMITS,
    cpuset: OWN_LIMITS,
  },
};

function readEnvironment(
  { settings, variables }: Part,
  loc: Loc,
  { project, warnings }: Reading,
): Record<string, string> {
  const values = new Map<string, string>();
  const known = { get: (name: string) => variables.get(name) ?? values.get(name) };
  for (const { path, required, format, place } of asList(settings.env_file) as Item[]) {
    const file = project.read(textOf(path));
    for (const [name, value] of file ? project.variablesIn(file, known, format === 'raw') : [])
      values.set(name, value);
    const found = project.find(textOf(path));
    if (file || (found === 'missing' && project.isAtHand && !isOn(required ?? 'true'))) continue;
    const message = `The guest lacks the variables of ${quote(textOf(path))}, which ${project.whyNot(found)}.`;
    warnings.add('dropped', place, message);
  }
  for (const [name, written] of Object.entries(asMapping(settings.environment))) {
    const value = written === null ? variables.get(name) : scalarText(written);
    if (value !== undefined) values.set(name, value);
    else {
      values.delete(name);
      const message = `${name} would come from this machine's environment, which is not read. Set it in .env, or pass --env.`;
      warnings.add('changed', [...loc, 'environment'], message);
    }
  }
  return Object.fromEntries(values);
}

function readHealthcheck(written: Mapping): Healthcheck {
  const test = healthTest(written.test);
  if (isOn(written.disable) || test?.length === 0) return { disable: true };
  return {
    test,
    interval_s: asSeconds(written.interval),
    timeout_s: asSeconds(written.timeout),
    retries: asInteger(written.retries) || undefined,
    start_period_s: asSeconds(written.start_period),
  };
}

function readHooks(
  service: Mapping,
  loc: Loc,
  warnings: Warnings,
): ContainerSettings['after_start'] {
  return asList(service.post_start).map((written, index) => {
    const [hook, at] = [asMapping(written), [...loc, 'post_start', index]];
    warnings.dropRest(hook, at, ['command', 'user', 'working_dir', 'environment'], OMISSIONS);
    return {
      command: commandOf(hook.command, [...at, 'command'], warnings) ?? [],
      user: asText(hook.user),
      working_dir: asText(hook.working_dir),
      environment: hook.environment
        ? mapValues(asPairs(hook.environment), (value) =>
            value === null ? undefined : scalarText(value),
          )
        : undefined,
    };
  });
}

function readConfinement(service: Mapping, loc: Loc, warnings: Warnings): ContainerSettings {
  const options = asTexts(service.security_opt);
  const refused = options.filter((option) => !option.startsWith('no-new-privileges'));
  if (refused.length > 0) {
    const message = `Dropped security_opt (${refused.join(', ')}): it would change a guest's confinement. The engine's usual one applies.`;
    warnings.add('isolation', [...loc, 'security_opt'], message);
  }
  const written = {
    add: service.cap_add,
    drop: service.cap_drop,
    isPrivileged: isOn(service.privileged),
  };
  const processes = asPositive(service.pids_limit ?? limitsOf(service).pids);
  return {
    ...capabilities(written, [...loc, 'cap_add'], warnings),
    no_new_privileges:
      options.some((one) => /^no-new-privileges([:=]true)?$/.test(one)) || undefined,
    sysctls: ownSysctls(asMapping(service.sysctls), [...loc, 'sysctls'], warnings),
    ulimits: mapValues(asMapping(service.ulimits), (limit) => {
      const { soft, hard } = isMapping(limit) ? limit : { soft: limit, hard: limit };
      return { soft: Number(asText(soft)), hard: Number(asText(hard)) };
    }),
    max_processes: processes && Math.min(processes, MAX_PROCESSES),
    shm_size_mb: asMegabytes(service.shm_size),
  };
}

function readNames(service: Mapping, loc: Loc, warnings: Warnings): ContainerSettings {
  const [host, domain] = [asText(service.hostname), asText(service.domainname)];
  const hostname = domain ? `${host ?? loc.at(-1)}.${domain}` : host;
  if (domain)
    warnings.add(
      'changed',
      [...loc, 'domainname'],
      `The host name is ${hostname}, with its domain.`,
    );
  const extra_hosts = mapValues(asMapping(service.extra_hosts), (written, name) => {
    const addresses = asTexts(written).filter((address) => address !== 'host-gateway');
    if (asTexts(written).includes('host-gateway')) {
      const message = `Dropped the host ${quote(name)}: it would lead to the machine that runs the range.`;
      warnings.add('isolation', [...loc, 'extra_hosts'], message);
    }
    return addresses.length > 1 ? addresses : addresses[0];
  });
  return {
    hostname,
    extra_hosts,
    dns: asTexts(service.dns),
    dns_search: asTexts(service.dns_search).filter((name) => name !== '.'),
    dns_options: asTexts(service.dns_opt),
  };
}

const limitsOf = ({ deploy }: Mapping): Mapping =>
  asMapping(valueAt(deploy, ['resources', 'limits']));

export function readLimits(
  service: Mapping,
  loc: Loc,
  warnings: Warnings,
): Pick<Machine, 'cpus' | 'memoryMb'> {
  const limits = limitsOf(service);
  const reservations = valueAt(service.deploy, ['resources', 'reservations']);
  const at = [...loc, 'deploy'];
  const used = ['resources', 'replicas', 'mode', 'restart_policy'];
  warnings.dropRest(service.deploy, at, used, OMISSIONS);
  warnings.dropRest(
    reservations,
    [...at, 'resources', 'reservations'],
    ['cpus', 'memory'],
    OMISSIONS,
  );
  // A guest's memory is set aside for it, so a reservation needs nothing more.
  const reserved = asMegabytes(asMapping(reservations).memory) ?? 0;
  return {
    cpus: asPositive(service.cpus ?? limits.cpus ?? service.cpu_count),
    memoryMb:
      asMegabytes(service.mem_limit ?? limits.memory) ?? (reserved > 1024 ? reserved : undefined),
  };
}

export function readSettings(name: string, part: Part, reading: ComposeReading): ContainerSettings {
  const { settings: service } = part;
  const { warnings } = reading;
  const loc = ['services', name];
  warnings.dropRest(service, loc, USED_KEYS, OMISSIONS);
  const { restart_policy } = asMapping(service.deploy);
  const { condition = 'any', max_attempts = '' } = asMapping(restart_policy);
  const policy = restart_policy
    ? `${textOf(condition)}:${textOf(max_attempts)}`
    : textOf(service.restart);
  return {
    build: readBuild(name, part, reading),
    entrypoint: commandOf(service.entrypoint, [...loc, 'entrypoint'], warnings),
    command: commandOf(service.command, [...loc, 'command'], warnings),
    environment: readEnvironment(part, loc, reading),
    user: asText(service.user),
    group_add: asTexts(service.group_add),
    working_dir: asText(service.working_dir),
    ...readMounts(name, service, reading),
    healthcheck: service.healthcheck ? readHealthcheck(asMapping(service.healthcheck)) : undefined,
    ...restartOf(policy),
    after_start: readHooks(service, loc, warnings),
    ...readNames(service, loc, warnings),
    ...readConfinement(service, loc, warnings),
    init: isOn(service.init) || undefined,
    tty: isOn(service.tty) && undefined,
    stdin_open: isOn(service.stdin_open) && undefined,
    stop_signal: asText(service.stop_signal),
    stop_grace_s: asSeconds(service.stop_grace_period),
  };
}
