import { StudioError } from '../base/errors.ts';
import { checkShape } from '../base/json.ts';
import { type ClusterSettings, clusterSettingsSchema, type Remote } from '../format/machines.ts';
import { isClusterAddress, parseClusterAddress } from '../runtime/cluster/address.ts';
import { parseToleration } from '../runtime/cluster/job-spec.ts';
import { firstEngine, isStopped } from '../runtime/docker/engine/connect.ts';
import { listDockerContexts } from '../runtime/docker/engine/docker-config.ts';
import {
  addressEndpoint,
  type Endpoint,
  namedEndpoint,
  overridingVariable,
} from '../runtime/docker/engine/endpoints.ts';
import type { FoundLease } from '../runtime/lease.ts';
import { writeOff } from '../runtime/reaper.ts';
import { leasesOn } from '../runtime/remote/leases-on.ts';
import { changeRemotes, readRemotes } from '../runtime/remote/remote-store.ts';
import { parseSshAddress } from '../runtime/remote/ssh-address.ts';
import { readRun } from '../runtime/run-store.ts';

/** Leaves the choice to Docker's own settings, as in `docker context use default`. */
const DEFAULT_CHOICE = 'default';
const NAME = /^[A-Za-z0-9][\w.-]{0,62}$/;
const MAX_REMOTES = 100;

export interface EngineChoice {
  name: string;
  kind: 'default' | 'context' | Remote['kind'];
  /** Null for the default, which is found when it is needed. */
  address: string | null;
  chosen: boolean;
}

export interface EngineChoices {
  choices: EngineChoice[];
  /** The environment variable that takes the place of the choice in this process. */
  overridden_by: string | null;
}

export async function listChoices(): Promise<EngineChoices> {
  const { chosen, remotes } = await readRemotes();
  const contexts = (await listDockerContexts())
    .filter(({ name }) => !remotes.some((remote) => remote.name === name))
    .map(({ name, address }) => ({ name, kind: 'context' as const, address }));
  const usual = { name: DEFAULT_CHOICE, kind: 'default' as const, address: null };
  const choices = [usual, ...remotes, ...contexts].map((choice) => ({
    ...choice,
    chosen: choice.name === (chosen ?? DEFAULT_CHOICE),
  }));
  return { choices, overridden_by: overridingVariable() ?? null };
}

export async function findChoice(name: string): Promise<EngineChoice> {
  const { choices } = await listChoices();
  const choice = choices.find((each) => each.name === name);
  if (choice) return choice;
  throw new StudioError(
    'unknown-remote',
    `There is no remote or Docker context "${name}".`,
    `Use one of: ${choices.map((each) => each.name).join(', ')}.`,
  );
}

/** A stopped devbox passes: it starts with the first run. */
async function requireAnswers(endpoint: Endpoint): Promise<void> {
  await firstEngine([endpoint]).catch((error: unknown) => {
    if (!isStopped(error)) throw error;
  });
}

async function requireClusterAnswers(address: string): Promise<void> {
  await (await import('../runtime/cluster/cluster.ts')).Cluster.at(address).version();
}

export async function findCluster(name: string): Promise<Remote> {
  await findChoice(name);
  const remote = (await readRemotes()).remotes.find((each) => each.name === name);
  if (remote?.kind === 'kubernetes') return remote;
  const hint = 'Name one that was added with a k8s:// address.';
  throw new StudioError('not-a-cluster', `"${name}" is not a Kubernetes cluster.`, hint);
}

/** Makes later builds and runs use that engine, once it has answered. Running ranges stay where they are. */
export async function chooseEngine(name: string): Promise<void> {
  const { kind, address } = await findChoice(name);
  if (kind === 'kubernetes') await requireClusterAnswers(String(address));
  else if (name !== DEFAULT_CHOICE) await requireAnswers(await namedEndpoint(name));
  await changeRemotes((store) => {
    store.chosen = name === DEFAULT_CHOICE ? null : name;
  });
}

/** Refuses a name that is malformed, or that stands for another address. */
export async function requireFreeName(name: string, address: string): Promise<void> {
  if (!NAME.test(name)) {
    const hint =
      'Use at most 63 letters, digits, ".", "_" and "-", starting with a letter or digit.';
    throw new StudioError('invalid-remote-name', `"${name}" cannot name a remote.`, hint);
  }
  const { choices } = await listChoices();
  if (choices.some((choice) => choice.name === name && choice.address !== address)) {
    const hint = 'Choose another name; `range-studio remote list` shows those in use.';
    throw new StudioError('remote-exists', `"${name}" names another engine already.`, hint);
  }
  if (
    choices.filter(({ kind }) => kind !== 'default' && kind !== 'context').length >= MAX_REMOTES
  ) {
    const hint = 'Remove one with `range-studio remote remove NAME`.';
    throw new StudioError('too-many-remotes', `There are ${MAX_REMOTES} remotes already.`, hint);
  }
}

export function rememberRemote(remote: Remote): Promise<void> {
  return changeRemotes(({ remotes }) => {
    if (!remotes.some(({ name }) => name === remote.name)) remotes.push(remote);
  });
}

async function requireUsable(settings: ClusterSettings): Promise<void> {
  const { fault } = checkShape(clusterSettingsSchema, settings);
  if (fault) {
    const message = `The cluster's ${String(fault.path[0]).replace('_', ' ')} cannot be used (${fault.message}).`;
    throw new StudioError('invalid-input', message, 'Write it as the cluster does.');
  }
  settings.tolerations?.forEach(parseToleration);
  const builder = settings.build_on && (await findChoice(settings.build_on));
  if (!builder || !(builder.kind === 'kubernetes' || builder.kind === 'default')) return;
  const hint =
    "Name an SSH remote, a devbox or a Docker context, or leave it out for Docker's usual engine.";
  throw new StudioError('invalid-input', `"${builder.name}" cannot be named to build.`, hint);
}

/** Adding one again replaces its settings, apart from its registry. */
export async function addCluster(
  address: string,
  chosenName?: string,
  settings: ClusterSettings = {},
): Promise<Remote> {
  const name = chosenName ?? parseClusterAddress(address).namespace;
  await requireFreeName(name, address);
  await requireUsable(settings);
  await requireClusterAnswers(address);
  const remote: Remote = { name, address, kind: 'kubernetes', cluster: settings };
  await changeRemotes((store) => {
    const known = store.remotes.find((each) => each.name === name);
    remote.cluster = { registry: known?.cluster?.registry, ...settings };
    if (known) Object.assign(known, remote);
    else store.remotes.push(remote);
  });
  return remote;
}

/** Remembers a machine once its engine has answered. `user@host` is short for its ssh:// address. */
export async function addRemote(typed: string, chosenName?: string): Promise<Remote> {
  const address = typed.includes('://') ? typed.trim() : `ssh://${typed.trim()}`;
  if (isClusterAddress(address)) return addCluster(address, chosenName);
  const { host } = parseSshAddress(address);
  const name = chosenName ?? host.replaceAll(':', '-').replace(/^\W+/, '').slice(0, 63);
  await requireFreeName(name, address);
  await requireAnswers(addressEndpoint(address, `The remote "${name}"`));
  const remote: Remote = { name, address, kind: 'ssh' };
  await rememberRemote(remote);
  return remote;
}

/** With the machine goes any hope of clearing up there, so what is here of its runs is sealed. */
export async function forgetRemote({
  name,
  address,
}: Pick<Remote, 'name' | 'address'>): Promise<void> {
  for (const lease of await leasesOn(address))
    if (lease.abandoned || lease.far) await writeOff(lease);
  await changeRemotes((store) => {
    store.remotes = store.remotes.filter((remote) => remote.name !== name);
    if (store.chosen === name) store.chosen = null;
  });
}

async function isOutOfReach({ id, abandoned, unattended }: FoundLease): Promise<boolean> {
  return abandoned || unattended || (await readRun(id))?.interruption !== undefined;
}

export async function removeRemote(name: string, { force = false } = {}): Promise<void> {
  const { kind, address } = await findChoice(name);
  if ((kind !== 'ssh' && kind !== 'kubernetes') || !address) {
    const verb = kind === 'devbox' ? 'range-studio devbox destroy' : `docker context rm ${name}`;
    const hint = kind === 'default' ? 'Name a remote.' : `Use \`${verb}\`.`;
    throw new StudioError('remote-not-removable', `"${name}" was not added as a remote.`, hint);
  }
  const needing = (await readRemotes()).remotes.find(({ cluster }) => cluster?.build_on === name);
  if (needing) {
    const hint = `Add "${needing.name}" again with another --build-on, or remove it first.`;
    throw new StudioError(
      'remote-in-use',
      `"${name}" builds for the cluster "${needing.name}".`,
      hint,
    );
  }
  const leases = await leasesOn(address);
  const lost = await Promise.all(leases.map(isOutOfReach));
  const held = leases.find((_, index) => !(force && lost[index]));
  if (held) {
    throw new StudioError(
      'remote-in-use',
      `${held.project} is still on "${name}".`,
      `Run \`range-studio down ${held.project}\`. If the machine is gone for good, run \`range-studio remote remove ${name} --force\`.`,
    );
  }
  await forgetRemote({ name, address });
}
