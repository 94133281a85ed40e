/**
 * What Docker keeps about its images, written as if it had loaded them, but with each layer a link
 * to a folder that the node has unpacked. So a pod's engine starts with every image, and copies none.
 * The layout is that of the overlay2 driver in the engine that `cluster-runner` installs.
 */
import { posix } from 'node:path';
import { type Document, digestOf, hexOf } from '../oci.ts';
import { ancestorsOf } from './nested-layer.ts';
import { END_OF_TAR, entryStart, fileEntry, TYPE } from './tar-blocks.ts';

const IMAGES = 'image/overlay2';
/** As long as the engine's own, since a mount's options must fit in one page. */
const SHORT_NAME = 26;

export const STORE_PATH = 'images/store.tar';
export const layerFolder = (diffId: string): string => `images/${hexOf(diffId)}`;

interface StoredLayer {
  diffId: string;
  /** The paths that it hides in the layers below. */
  removed: string[];
}

export interface PodImage {
  config: Document;
  layers: StoredLayer[];
  tag?: string;
}

const shortName = (diffId: string): string => hexOf(diffId).slice(0, SHORT_NAME);
const whiteoutsName = (diffId: string): string => `W${shortName(diffId).slice(1)}`;
const symlink = (path: string, link: string): Buffer =>
  entryStart({ path, type: TYPE.symlink, link });

/** To overlayfs, a device numbered 0 hides its path in every folder below its own. */
function whiteouts({ diffId, removed }: StoredLayer): Buffer[] {
  const all = new Set(removed);
  const folder = `overlay2/${whiteoutsName(diffId)}`;
  const topmost = [...all].filter(
    (path) => path !== '/' && ![...ancestorsOf(path)].some((each) => all.has(each)),
  );
  return [
    entryStart({ path: folder, type: TYPE.folder }),
    symlink(`overlay2/l/${whiteoutsName(diffId)}`, `../${whiteoutsName(diffId)}`),
    ...topmost.map((path) => entryStart({ path: posix.join(folder, path), type: TYPE.device })),
  ];
}

function* stack(layers: StoredLayer[]): Generator<[key: string, entries: Buffer[]]> {
  let parent: string | undefined;
  let below: string[] = [];
  for (const layer of layers) {
    const { diffId, removed } = layer;
    const chain = parent ? digestOf(Buffer.from(`${parent} ${diffId}`)) : diffId;
    const own = [shortName(diffId), ...(removed.length > 0 ? [whiteoutsName(diffId)] : [])];
    // A layer that comes twice hides all of its lower self, and overlayfs refuses a folder twice.
    below = [...own, ...below.filter((name) => !own.includes(name))];
    const lower = below.slice(1).map((name) => `l/${name}`);
    const [record, driver] = [`${IMAGES}/layerdb/sha256/`, 'overlay2/'].map(
      (at) => at + hexOf(chain),
    );
    const files = `/${layerFolder(diffId)}`;
    yield [`files ${diffId}`, [symlink(`overlay2/l/${shortName(diffId)}`, files)]];
    if (removed.length > 0) yield [`whiteouts ${diffId}`, whiteouts(layer)];
    yield [
      chain,
      [
        fileEntry(`${record}/diff`, diffId),
        fileEntry(`${record}/cache-id`, hexOf(chain)),
        fileEntry(`${record}/size`, '0'),
        ...(parent ? [fileEntry(`${record}/parent`, parent)] : []),
        symlink(`${driver}/diff`, files),
        fileEntry(`${driver}/link`, shortName(diffId)),
        ...(lower.length > 0 ? [fileEntry(`${driver}/lower`, lower.join(':'))] : []),
      ],
    ];
    parent = chain;
  }
}

/** A tar, to be unpacked in the engine's empty data folder. An image's id is its configuration's digest. */
export function engineStore(images: PodImage[]): Buffer {
  const layers = new Map(images.flatMap(({ layers }) => [...stack(layers)]));
  const configs = images.map(({ config }) =>
    fileEntry(`${IMAGES}/imagedb/content/sha256/${hexOf(config.digest)}`, config.bytes),
  );
  const named = images.flatMap(({ tag, config }) =>
    tag ? [[tag.replace(/:[^:]*$/, ''), { [tag]: config.digest }]] : [],
  );
  const repositories = JSON.stringify({ Repositories: Object.fromEntries(named) });
  return Buffer.concat([
    ...[...layers.values()].flat(),
    ...configs,
    fileEntry(`${IMAGES}/repositories.json`, repositories),
    END_OF_TAR,
  ]);
}
