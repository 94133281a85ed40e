import { readFile } from 'node:fs/promises';
import { toFailure } from '../../../base/errors.ts';
import { findProgram } from '../../../base/processes.ts';
import { quote } from '../../../base/shell-text.ts';
import { aptCommand } from '../../../base/system-packages.ts';
import { chain } from '../../../model/plan/firewall.ts';
import { type Check, check } from '../../check.ts';
import type { Reporter } from '../../run-context.ts';
import { memoryCapacityMb } from '../admission.ts';
import type { Engine } from '../engine/connect.ts';
import {
  isDockerDesktop,
  kernelRemedy,
  onEngineHost,
  portFilterRemedy,
  sharesOurKernel,
} from '../engine/engine-host.ts';
import type { RunEngine } from '../engine/labels.ts';
import type { HelperShell } from '../helpers/helper-shell.ts';
import { withWiringHelper } from '../helpers/wiring-helper.ts';
import { findImage, TOOLS_IMAGE } from '../images/find-image.ts';
import { findPortFilter, guardsExits, portFilterIn } from '../network/port-guards.ts';
import { kvmCheck } from './kvm-check.ts';
import { witnessCheck } from './witness-check.ts';

const nft = (family: string, hook: string, rule: string): string =>
  `nft ${quote(`table ${family} check { chain c { type ${hook} priority 0; ${rule}; }; }`)}; nft flush ruleset`;

/** Each is tried for real, in a network namespace that holds nothing else. */
const KERNEL_FEATURES = [
  { name: 'bridges', modules: 'bridge', script: 'ip link add check0 type bridge' },
  { name: 'veth pairs', modules: 'veth', script: 'ip link add check1 type veth peer name check2' },
  {
    name: 'stateful nftables',
    modules: 'nf_tables nft_ct',
    script: nft('ip', 'filter hook forward', 'ct state established accept'),
  },
  {
    name: 'address translation',
    modules: 'nft_masq nft_chain_nat',
    script: nft('ip', 'nat hook postrouting', 'masquerade'),
  },
];

async function portFilterCheck(engine: Engine, shell: HelperShell): Promise<Check> {
  const outcome = check('kernel', 'bridge filtering');
  const tried = findPortFilter(chain('forward', 'accept', ['ether type arp accept']));
  const filter = portFilterIn(await shell.run(tried));
  if (guardsExits(filter)) return outcome.ok(`works, with nftables' ${filter} family`);
  const detail =
    "Without it a foothold's network can have no way out, and a guest can answer probes in another's name.";
  return outcome.warn(detail, portFilterRemedy(engine));
}

async function kernelChecks(engine: RunEngine): Promise<Check[]> {
  const group = 'kernel';
  const tools = await findImage(engine, TOOLS_IMAGE);
  if (!tools) {
    const detail = 'Not checked: that needs the tools image, which the first run makes.';
    return [
      check(group, 'features').warn(detail, { fix: `range-studio images pull ${TOOLS_IMAGE}` }),
    ];
  }
  try {
    const features = await withWiringHelper(engine, tools.id, (shell) =>
      Promise.all([
        ...KERNEL_FEATURES.map(({ name, modules, script }) =>
          shell.run(script).then(
            () => check(group, name).ok('works'),
            (error: unknown) =>
              check(group, name).fail(toFailure(error).message, kernelRemedy(engine, modules)),
          ),
        ),
        portFilterCheck(engine, shell),
      ]),
    );
    return [...features, await witnessCheck(engine, tools.id)];
  } catch (error) {
    const advice =
      "Use an engine that lets a container join the host's process namespace with SYS_ADMIN: no userns-remap, and no enhanced container isolation.";
    return [check(group, 'wiring helper').fail(toFailure(error).message, { advice })];
  }
}

/** systemd guests get their own cgroup writable, which on cgroup v2 holds their limits too. */
async function limitsCheck(engine: Engine): Promise<Check> {
  const { info } = engine;
  const outcome = check('kernel', 'guest limits');
  if (!info.MemoryLimit || !info.CpuCfsQuota) {
    const advice = 'Boot the kernel with `cgroup_enable=memory`, and with CFS bandwidth control.';
    return outcome.warn('The kernel cannot limit memory or CPU.', { advice });
  }
  const mounts = sharesOurKernel(engine)
    ? await readFile('/proc/mounts', 'utf8').catch(() => '')
    : '';
  if (info.CgroupVersion !== '2' || /cgroup2 \S*nsdelegate/.test(mounts)) {
    return outcome.ok(`enforced by cgroup v${info.CgroupVersion ?? 1}`);
  }
  const detail =
    "Unless the engine's host mounts cgroups with nsdelegate, a systemd guest's root can raise its own limits.";
  const remedy = isDockerDesktop(engine)
    ? { advice: 'Docker Desktop has no setting for that. If it matters, use a remote engine.' }
    : onEngineHost(engine, 'sudo mount -o remount,nsdelegate /sys/fs/cgroup');
  return outcome.warn(detail, remedy);
}

function programCheck(name: string, purpose: string): Check {
  const path = findProgram(name);
  if (path) return check('build', name).ok(path);
  return check('build', name).warn(`Not installed. It ${purpose}.`, { fix: aptCommand([name]) });
}

export async function engineChecks(engine: RunEngine, reporter: Reporter): Promise<Check[]> {
  const { ServerVersion, Architecture, NCPU } = engine.info;
  const detail = `${ServerVersion} on ${Architecture} at ${engine.address}${engine.isPrivate ? ' (private)' : ''}`;
  const isRecent = Number.parseInt(ServerVersion, 10) >= 20;
  return [
    isRecent
      ? check('engine', 'docker').ok(detail)
      : check('engine', 'docker').fail(detail, { advice: 'Install Docker Engine 20.10 or later.' }),
    check('engine', 'capacity').ok(`${NCPU} CPUs, ${memoryCapacityMb(engine)} MiB for guests`),
    ...(await kernelChecks(engine)),
    await limitsCheck(engine),
    await kvmCheck(engine, reporter),
    ...(engine.isPrivate
      ? [
          programCheck('slirp4netns', "is the private engine's uplink"),
          programCheck('mmdebstrap', 'makes the Debian base where no image registry is reachable'),
        ]
      : []),
  ];
}
