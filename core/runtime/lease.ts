import { rename, rm, stat, utimes } from 'node:fs/promises';
import { StudioError } from '../base/errors.ts';
import { listFolder, readEach, readJson, replaceJson, unlessMissing } from '../base/files.ts';
import { withLock } from '../base/lock.ts';
import { identify, isAlive } from '../base/processes.ts';
import { positiveSetting } from '../base/settings.ts';
import { leasePath, lockPath } from '../base/state-paths.ts';
import { sharedByCallers } from '../base/waiting.ts';
import type { Lease } from '../format/run/state.ts';

const DEFAULT_TTL_SECONDS = 600;
/** Often enough that an owner waking from a laptop's sleep renews before a sweep finds it expired. */
const LONGEST_RENEWAL_MS = 3000;

export interface FoundLease extends Lease {
  /** A sweep has taken it from its owner, and has yet to finish. */
  revoked: boolean;
  abandoned: boolean;
  /** Its run goes on elsewhere, and the process that followed it seems to have ended. */
  unattended: boolean;
}

export interface HeldLease {
  isHeld(): Promise<boolean>;
  release(): Promise<void>;
  /** Hands the run to the next sweep. */
  abandon(): Promise<void>;
  /** From now on the run outlives this process, and no sweep ends it. */
  markFar(): Promise<void>;
  /** Leaves a far run for another process to follow. */
  letGo(): void;
  /** Told if a sweep takes it, in place of whoever was to be told before. */
  onLost(listener: () => void): void;
}

type Claim = Pick<Lease, 'id' | 'project' | 'socket' | 'starter'>;

const leaseFile = (id: string, revoked = false): string =>
  leasePath(`${id}.${revoked ? 'revoked' : 'json'}`);

async function readLease(name: string): Promise<FoundLease | undefined> {
  const path = leasePath(name);
  const lease = (await readJson(path)) as Lease | undefined;
  const renewed = (await unlessMissing(stat(path)))?.mtimeMs;
  if (lease?.version !== 1 || renewed === undefined) return undefined;
  const revoked = name.endsWith('.revoked');
  const expired = Date.now() - renewed > lease.ttl_s * 1000;
  const isLeft = expired || !isAlive(lease.owner);
  const unattended = isLeft && !revoked && lease.far === true;
  return { ...lease, revoked, abandoned: revoked || (isLeft && !unattended), unattended };
}

export const listLeases: () => Promise<readonly FoundLease[]> = sharedByCallers(() =>
  readEach(leasePath(), readLease),
);

/** It reads no other, however many there are. */
export async function findLease(id: string): Promise<FoundLease | undefined> {
  if (!/^[\w.-]{1,240}$/.test(id)) return undefined;
  return (await readLease(`${id}.json`)) ?? readLease(`${id}.revoked`);
}

export async function leasedIds(): Promise<Set<string>> {
  return new Set((await listFolder(leasePath())).map((name) => name.replace(/\.\w+$/, '')));
}

/** By the folder and name of its lease, whose project never changes. */
let knownProjects = new Map<string, string>();

export async function takenProjects(): Promise<Set<string>> {
  const projects = new Map<string, string>();
  const folder = leasePath();
  for (const name of await listFolder(folder)) {
    const key = folder + name;
    const project = knownProjects.get(key) ?? (await readLease(name))?.project;
    if (project !== undefined) projects.set(key, project);
  }
  knownProjects = projects;
  return new Set(projects.values());
}

/** Blocks renewal: the owner renews by touching a name that no longer exists. */
export async function revokeLease(id: string): Promise<void> {
  await unlessMissing(rename(leaseFile(id), leaseFile(id, true)));
}

export async function freeRevokedLease(id: string): Promise<void> {
  await rm(leaseFile(id, true), { force: true });
}

/** Claims a project name, and keeps renewing the claim. `onLost` is called if a sweep takes it. */
export async function takeLease(claim: Claim, onLost: () => void): Promise<HeldLease> {
  const lease = leaseOfThisProcess(claim);
  await withLock(lockPath('leases'), async () => {
    if ((await takenProjects()).has(claim.project)) {
      throw new StudioError(
        'already-running',
        `The project ${claim.project} is already running.`,
        `Stop it with \`range-studio down ${claim.project}\`, or start another copy with --project NAME.`,
      );
    }
    await replaceJson(leaseFile(lease.id), lease);
  });
  return keepRenewing(lease, onLost);
}

/** Makes this process the follower of an unattended run. */
export async function takeOverLease(claim: Claim): Promise<HeldLease> {
  const lease: Lease = { ...leaseOfThisProcess(claim), far: true };
  await replaceJson(leaseFile(lease.id), lease);
  return keepRenewing(lease, () => {});
}

function leaseOfThisProcess({ id, project, socket, starter }: Claim): Lease {
  const ttl_s = positiveSetting('LEASE_TTL_S', DEFAULT_TTL_SECONDS);
  return { version: 1, id, project, socket, starter, owner: identify(process.pid), ttl_s };
}

function keepRenewing(lease: Lease, firstListener: () => void): HeldLease {
  const path = leaseFile(lease.id);
  let onLost = firstListener;
  async function renew(): Promise<boolean> {
    const held = await unlessMissing(utimes(path, new Date(), new Date()).then(() => true)).catch(
      () => true,
    );
    if (!held && !released) onLost();
    return held === true;
  }
  let released = false;
  const timer = setInterval(renew, Math.min((lease.ttl_s * 1000) / 3, LONGEST_RENEWAL_MS));
  const end = (how: () => Promise<void>): Promise<void> => {
    released = true;
    clearInterval(timer);
    return how();
  };
  return {
    isHeld: renew,
    release: () => end(() => rm(path, { force: true })),
    abandon: () => end(() => revokeLease(lease.id)),
    async markFar() {
      if (await renew()) await replaceJson(path, { ...lease, far: true });
    },
    letGo: () => void end(async () => {}),
    onLost(listener) {
      onLost = listener;
    },
  };
}
