/** What the engine is asked for when a guest's container is created. */

import type Docker from 'dockerode';
import { quote } from '../../../base/shell-text.ts';
import {
  type ContainerSettings,
  MAX_PROCESSES,
} from '../../../model/definition/container-schema.ts';
import type { PlanGuest } from '../../../model/plan/types.ts';
import { BUSYBOX, busyboxScript, FIND_PROGRAM, GATE_FOLDER } from '../../channel/gate-tools.ts';
import type { GuestContainer } from '../../guest-containers.ts';
import { configureScript } from '../../guest-files.ts';
import type { Image } from '../../images/image.ts';
import type { RunEngine } from '../engine/labels.ts';
import { runContainer } from '../helpers/helper-container.ts';
import { GATE_MARK } from '../readiness.ts';
import type { Program } from './program.ts';
import { volumeMount } from './volume-mount.ts';

export interface ContainerSetup {
  plan: PlanGuest;
  image: Image;
  gateVolume: string;
  container?: GuestContainer;
  volumes?: Docker.MountSettings[];
  /** The id of the container whose network stack it shares. */
  networkOwner?: string;
  /** This run's drawn variables. The foothold gets none. */
  draws?: Record<string, string | number>;
}

/**
 * On cgroup v2, a command left in the guest's root cgroup keeps systemd from limiting its units.
 * Once a controller is enabled there, the engine puts commands beside the first process instead.
 * There, one that runs out of memory must not make systemd end all the others.
 */
const VACATE_ROOT_CGROUP = `
if [ -w /sys/fs/cgroup/cgroup.subtree_control ]; then
  mkdir /sys/fs/cgroup/init.scope && echo $$ >/sys/fs/cgroup/init.scope/cgroup.procs &&
    echo +pids >/sys/fs/cgroup/cgroup.subtree_control
  mkdir -p /run/systemd/system/init.scope.d &&
    printf '[Scope]\\nOOMPolicy=continue\\n' >/run/systemd/system/init.scope.d/range-studio.conf
fi 2>/dev/null`;

export function tmpfsOf(program: Program, settings?: ContainerSettings): Record<string, string> {
  const mounted = new Set(settings?.mounts?.map(({ target }) => target));
  const forSystemd = Object.entries({ '/run': 'exec,mode=755', '/run/lock': '' }).filter(
    ([target]) => program.isSystemd && !mounted.has(target),
  );
  return { ...settings?.tmpfs, ...Object.fromEntries(forSystemd) };
}

/** Our shell drops a variable with a name such as `discovery.type`, so `env` puts it back. */
function withOddVariables({ image, container }: ContainerSetup): string {
  const given = Object.entries(container?.settings.environment ?? {}).map((pair) => pair.join('='));
  const odd = [...(image.config.Env ?? []), ...given].filter((one) => !/^[A-Za-z_]\w*=/.test(one));
  return odd.length > 0 ? `${BUSYBOX} env -- ${odd.map(quote).join(' ')} ` : '';
}

function gateScript(setup: ContainerSetup, program: Program): string {
  const { plan, container } = setup;
  const settings = container?.settings;
  const configure = program.isRoot ? configureScript(plan, settings) : '';
  const vacate = program.isSystemd ? VACATE_ROOT_CGROUP : '';
  const input = settings?.stdin_open === false && !program.hasTerminal ? ' </dev/null' : '';
  return `${GATE_MARK}\n${configure}\nread -r _${vacate}${FIND_PROGRAM}\nexec ${withOddVariables(setup)}"$@"${input}`;
}

function confinement(settings: ContainerSettings): Docker.HostConfig {
  const { cap_add = [], cap_drop = [], ulimits = {}, sysctls = {}, shm_size_mb } = settings;
  return {
    CapAdd: [...(cap_drop.includes('NET_ADMIN') ? [] : ['NET_ADMIN']), ...cap_add],
    CapDrop: ['MKNOD', ...cap_drop],
    SecurityOpt: settings.no_new_privileges ? ['no-new-privileges'] : [],
    GroupAdd: settings.group_add,
    PidsLimit: settings.max_processes ?? MAX_PROCESSES,
    ShmSize: shm_size_mb && shm_size_mb * 2 ** 20,
    Ulimits: Object.entries(ulimits).map(([Name, { soft, hard }]) => ({
      Name,
      Soft: soft,
      Hard: hard,
    })),
    // Those of the network wait for its interfaces, and the wiring helper sets them.
    Sysctls: Object.fromEntries(Object.entries(sysctls).filter(([name]) => !/^net\./.test(name))),
  };
}

export function containerOptions(
  engine: RunEngine,
  setup: ContainerSetup,
  program: Program,
): Docker.ContainerCreateOptions {
  const { plan, image, networkOwner } = setup;
  const settings = setup.container?.settings ?? {};
  const { info } = engine;
  const memory = plan.resources.memory_mb * 2 ** 20;
  const environment = {
    ...(program.isSystemd && { container: 'docker' }),
    ...settings.environment,
  };
  const network = networkOwner && `container:${networkOwner}`;
  return runContainer(
    engine,
    { role: 'guest', guest: plan.name, network },
    {
      Image: image.id,
      // The engine gives a guest that shares another's network that one's name.
      Hostname: networkOwner ? undefined : (settings.hostname ?? plan.hostname),
      Entrypoint: busyboxScript(gateScript(setup, program), ...program.argv),
      Env: Object.entries(environment).map(([name, value]) => `${name}=${value}`),
      User: settings.user,
      WorkingDir: settings.working_dir,
      StopSignal: settings.stop_signal,
      Healthcheck: { Test: ['NONE'] },
      Tty: program.hasTerminal,
      HostConfig: {
        // An engine may add an init by default, but the guest's own program must be its first process.
        Init: settings.init ?? false,
        ...confinement(settings),
        CgroupnsMode: 'private',
        Mounts: [
          { ...volumeMount(setup.gateVolume, GATE_FOLDER, false), ReadOnly: true },
          ...(setup.volumes ?? []),
        ],
        Tmpfs: tmpfsOf(program, settings),
        Memory: memory,
        MemorySwap: memory,
        ...(info.CpuCfsQuota && { NanoCpus: Math.min(plan.resources.cpus, info.NCPU) * 1e9 }),
      },
    },
  );
}
