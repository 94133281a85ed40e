import { createHash } from 'node:crypto';
import { createWriteStream, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { shippedPath } from '../../core/base/installation.ts';
import { withEngineWork } from '../../core/runtime/docker/engine-work.ts';
import { DockerImageStore } from '../../core/runtime/docker/images/docker-image-store.ts';
import { ImageMaker } from '../../core/runtime/docker/images/image-maker.ts';
import { catalogImage } from '../../core/runtime/images/catalog.ts';
import { asUser } from './installed.ts';

const FOLDER = shippedPath('.cache', 'stock-host');
const SCRIPT = join(import.meta.dirname, 'stock-host.sh');
const IMAGES = ['tools', 'debian', 'attack', 'debian-server'];

/** The folder of what stock-host.sh makes. That takes minutes, so it is kept until it is outdated. */
export async function stockDisk(): Promise<string> {
  const tags = await Promise.all(IMAGES.map(async (name) => (await catalogImage(name)).tag));
  const key = createHash('sha256').update(`${tags}${readFileSync(SCRIPT)}`);
  const stamp = join(FOLDER, `made-${key.digest('hex').slice(0, 12)}`);
  if (existsSync(stamp)) return FOLDER;
  // An interrupted mmdebstrap can leave this machine's /dev mounted in there.
  await asUser('/', 'rm', '-rf', '--one-file-system', FOLDER);
  mkdirSync(FOLDER, { recursive: true });
  const quietly = { signal: new AbortController().signal, emit: () => {} };
  await withEngineWork('stock-host', quietly, async (engine, reporter) => {
    for (const name of IMAGES) await new ImageMaker(engine, reporter).ensure(name);
    const archive = await new DockerImageStore(engine).save(tags);
    await pipeline(archive, createWriteStream(join(FOLDER, 'images.tar')));
  });
  await asUser(FOLDER, 'sh', '-e', SCRIPT);
  writeFileSync(stamp, '');
  return FOLDER;
}
