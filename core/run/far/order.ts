/**
 * All that a far owner is given: the run as its client has prepared it, the files that it reads, and
 * the settings that bear on it. Nothing else of the range's folder or of the environment is sent.
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import type { FailureDetails } from '../../base/errors.ts';
import { type FileTree, listTree, type Packed, packTrees } from '../../base/file-tree.ts';
import { setting } from '../../base/settings.ts';
import { findInRange, scoringFiles } from '../../challenge/range-files.ts';
import type { Plan } from '../../model/plan/types.ts';
import type { GuestContainer, GuestContainers } from '../../runtime/guest-containers.ts';
import type { Image } from '../../runtime/images/image.ts';
import type { LoadedRange } from '../../storage/range/load.ts';
import type { JobOptions, JobSetup, ReadyToBoot } from '../job-options.ts';

// biome-ignore format: a list
const SENT_SETTINGS = [
  'CAPTURE_CAP_MB', 'CAPTURE_CHUNK_MB', 'CAPTURE_MAX_RESTARTS', 'CAST_STORE_CAP_MB', 'CPU_MODEL',
  'CUSTOM_GOAL_TIMEOUT_S', 'EVIDENCE_BUFFER_MB', 'EVIDENCE_MAX_MB', 'EXEC_WITNESS',
  'EXPLOIT_TIMEOUT_S', 'MEMORY_MB', 'NEVER_PULL', 'PATTERN_TIMEOUT_S', 'POLL_S',
  'TELEMETRY_ARRIVAL_S', 'TELEMETRY_QUIET_S', 'TELEMETRY_SETTLE_S', 'UNATTENDED_HOURS',
  'UNFETCHED_DAYS', 'UPLINK_NETWORK', 'VM_ACCELERATION',
];
/** Every option is named, so that a new one cannot be left behind by oversight. */
// biome-ignore format: a list
const IS_SENT: Record<keyof JobOptions | 'id' | 'project' | 'played', boolean> = {
  id: true, project: true, mode: true, played: true, keepFailed: true, readinessSeconds: true,
  seed: true, everyGuest: true, feedback: true, timeLimitSeconds: true, timesFromFirstCommand: true,
  sampleId: true, uplinkNetwork: true, place: true, hasHarness: true,
  // The client has acted on these, or will.
  buildFirst: false, buildIfNeeded: false, keepProofBoot: false, challenge: false, recordAt: false,
  reverify: false, stopBeforeCapture: false, proveOnly: false, isForRun: false,
  recipeBudgetSeconds: false, buildNameserver: false, settleProbe: false, settleSeconds: false,
  resultFile: false, planned: false, untilBuilt: false,
};

interface SentContainer extends Pick<GuestContainer, 'settings' | 'sharedFolders' | 'digest'> {
  /** The number of each source's folder under `mounts/`. */
  sources: [source: string, number][];
  /** Where range.studio.yaml has the guest, each of its keys, and each item of those. */
  places: Record<string, FailureDetails>;
}

interface Order {
  options: Pick<JobSetup, keyof typeof IS_SENT>;
  settings: Record<string, string | undefined>;
  loaded: Omit<LoadedRange, 'lineOf' | 'inStudioFile' | 'folder'>;
  plan: Plan;
  containers: [guest: string, SentContainer][];
  ready: Omit<ReadyToBoot, 'images'> & { images: [guest: string, Image][] };
}

function sentContainer(container: GuestContainer, trees: FileTree[]): SentContainer {
  const { settings, sharedFolders, digest, where } = container;
  const locs = Object.entries(settings).flatMap(([key, value]) => [
    [key],
    ...(Array.isArray(value) ? value.map((_, index) => [key, index]) : []),
  ]);
  return {
    settings,
    sharedFolders,
    digest,
    sources: [...container.sources].map(([source, tree]) => [source, trees.indexOf(tree)]),
    places: Object.fromEntries([[], ...locs].map((loc) => [loc.join('/'), where(...loc)])),
  };
}

/** A gzipped tar. */
export async function packOrder(setup: JobSetup, ready: ReadyToBoot): Promise<Readable> {
  const { loaded, plan, containers } = setup.prepared;
  const trees = [
    ...new Set([...containers.values()].flatMap(({ sources }) => [...sources.values()])),
  ];
  const read = (name: string): string | undefined =>
    setting(name) ?? (name.startsWith('CAPTURE_') ? process.env[name] : undefined);
  const order: Order = {
    options: Object.fromEntries(
      Object.entries(setup).filter(([key]) => IS_SENT[key as keyof typeof IS_SENT]),
    ) as Order['options'],
    settings: Object.fromEntries(SENT_SETTINGS.map((name) => [name, read(name)])),
    loaded,
    plan,
    containers: [...containers].map(([guest, each]) => [guest, sentContainer(each, trees)]),
    ready: { ...ready, images: [...ready.images] },
  };
  const parts: Packed[] = [
    { header: { name: 'order.json' }, text: JSON.stringify(order) },
    ...trees.map((tree, index) => ({ header: { name: `mounts/${index}` }, tree })),
  ];
  for (const name of setup.played ? await scoringFiles(loaded.folder) : []) {
    // One that leads out of the range is refused if a goal names it, and is otherwise never read.
    const file = await findInRange(loaded.folder, name).catch(() => undefined);
    if (file) parts.push({ header: { name: `range/${name}` }, tree: await listTree(file) });
  }
  const zipped = createGzip({ level: 1 });
  pipeline(packTrees(parts), zipped).catch(() => {});
  return zipped;
}

/** Owners and modes are kept, since guests see them. */
export async function storeOrder(packed: Readable, folder: string): Promise<void> {
  await rm(folder, { recursive: true, force: true });
  await mkdir(join(folder, 'range'), { recursive: true });
  const tar = spawn('tar', ['-xzp', '--numeric-owner', '--warning=no-timestamp', '-C', folder]);
  let complaint = '';
  tar.stderr.on('data', (bytes) => {
    complaint += bytes;
  });
  packed.once('close', () => tar.stdin.end()).pipe(tar.stdin.on('error', () => {}));
  if (packed.destroyed) tar.stdin.end();
  const [status] = await once(tar, 'close');
  if (status !== 0) throw new Error(`The range's files could not be stored: ${complaint}`);
}

export type OrderedJob = Omit<JobSetup, 'socket' | 'starter'>;

async function readContainers({ containers }: Order, folder: string): Promise<GuestContainers> {
  const trees = new Map<number, FileTree>();
  const read: GuestContainers = new Map();
  for (const [guest, { places, ...sent }] of containers) {
    const sources = new Map<string, FileTree>();
    for (const [source, index] of sent.sources) {
      const tree = trees.get(index) ?? (await listTree(join(folder, 'mounts', String(index))));
      trees.set(index, tree);
      sources.set(source, tree);
    }
    const where: GuestContainer['where'] = (...loc) =>
      places[loc.slice(0, 2).join('/')] ?? places[loc[0] ?? ''] ?? places[''] ?? {};
    read.set(guest, { ...sent, sources, dockerfile: undefined, where });
  }
  return read;
}

/** Also makes the order's settings this process's own. */
export async function readOrder(folder: string): Promise<OrderedJob> {
  const order: Order = JSON.parse(await readFile(join(folder, 'order.json'), 'utf8'));
  const { options, settings, plan, ready } = order;
  for (const [name, value] of Object.entries(settings)) process.env[`RANGE_STUDIO_${name}`] = value;
  const loaded: LoadedRange = {
    ...order.loaded,
    folder: join(folder, 'range'),
    // Only planning and building ask these, and the client has done both.
    lineOf: () => undefined,
    inStudioFile: () => ({ file: order.loaded.file, line: 1 }),
  };
  const containers = await readContainers(order, folder);
  return {
    ...options,
    prepared: { loaded, plan, containers, aliased: new Set(), isBundle: false, warnings: [] },
    ready: { ...ready, images: new Map(ready.images) },
  };
}
