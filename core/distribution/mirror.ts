import { readPin } from '../build/pin.ts';
import { specHash } from '../model/plan/digest.ts';
import { loadRange } from '../storage/range/load.ts';
import {
  findByReference,
  isReference,
  listPublished,
  noBuildForSpec,
  notPublished,
} from './find-published.ts';
import { openStore, searchList } from './location.ts';
import { blobsOf, type ListedBuild, listBuild, RANGE_NAME, readParts } from './published-build.ts';
import type { Store } from './store.ts';
import { Transfer, type TransferOptions, type TransferTotals } from './transfer.ts';

export interface MirrorOptions extends TransferOptions {
  /** A range's name, its folder or definition, or `name@sha256:…`. Omitted, every build. */
  what?: string;
  from?: string;
  to: string;
}

export interface Mirrored extends TransferTotals {
  references: string[];
  location: string;
}

async function buildsOfDefinition(stores: Store[], path: string): Promise<ListedBuild[]> {
  const { range, folder } = await loadRange(path);
  const wanted = { range: range.range.name, spec_hash: specHash(range) };
  const pin = await readPin(folder);
  const found = pin
    ? [await findByReference(stores, pin)]
    : await listPublished(stores, wanted.range);
  const builds = found.filter(({ spec_hash }) => spec_hash === wanted.spec_hash);
  if (builds.length === 0) throw await noBuildForSpec(stores, wanted);
  return builds;
}

async function select(stores: Store[], what: string | undefined): Promise<ListedBuild[]> {
  if (what !== undefined && isReference(what)) return [await findByReference(stores, what)];
  if (what !== undefined && (!RANGE_NAME.test(what) || /\.ya?ml$/.test(what)))
    return buildsOfDefinition(stores, what);
  const builds = await listPublished(stores, what);
  if (builds.length === 0) throw notPublished(what ? `build of "${what}"` : 'build', stores);
  return builds;
}

async function copy(build: ListedBuild, target: Store, transfer: Transfer): Promise<void> {
  transfer.step(`Copying ${build.reference}`);
  const parts = await transfer.retrying(() => readParts(build));
  for (const blob of blobsOf(parts)) {
    if (await transfer.retrying(() => target.hasBlob(blob))) {
      transfer.totals.skipped += 1;
      continue;
    }
    await transfer.relay(build.store, target, blob);
  }
  await transfer.retrying(() => listBuild(target, build, parts, build.index));
}

/** Copies builds byte for byte, so that their references hold at the copy. It needs no engine. */
export async function mirrorBuilds(options: MirrorOptions): Promise<Mirrored> {
  const stores = searchList(options.from, options.signal);
  const target = openStore(options.to, options.signal);
  return Transfer.run(options, async (transfer) => {
    const builds = await transfer.retrying(() => select(stores, options.what));
    await transfer.retrying(() => target.prepare());
    for (const build of builds) await copy(build, target, transfer);
    const references = builds.map(({ reference }) => reference);
    return { references, location: target.location, ...transfer.totals };
  });
}
