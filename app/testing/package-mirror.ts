import { randomBytes } from 'node:crypto';
import { withEngineWork } from '../../core/runtime/docker/engine-work.ts';
import { createHelper } from '../../core/runtime/docker/helpers/helper-container.ts';
import { deriveImage } from '../../core/runtime/docker/images/derive.ts';
import { ImageMaker } from '../../core/runtime/docker/images/image-maker.ts';
import { standInOutside } from '../../core/runtime/docker/testing/outside.ts';
import { imageStore } from './harness.ts';

const DEBIAN_HOSTS = ['deb.debian.org', 'security.debian.org'];

// Lays out what apt fetched by the paths that it came from. The indexes keep Debian's signatures.
const download = (packages: string[]) => `
apt="apt-get -qq -o Acquire::GzipIndexes=false"
$apt update
$apt --print-uris install ${packages.join(' ')} >/tmp/uris
$apt --download-only --yes install ${packages.join(' ')}
python3 - <<'PYTHON'
import glob, os, shutil, urllib.parse
places = {name: name.split("_", 1)[1].replace("_", "/") for name in glob.glob("/var/lib/apt/lists/*_*")}
for uri, name, *_ in map(str.split, open("/tmp/uris")):
    places["/var/cache/apt/archives/" + name] = urllib.parse.unquote(uri.strip("'").split("/", 3)[3])
for name, place in places.items():
    os.makedirs(os.path.dirname("/www/" + place), exist_ok=True)
    shutil.move(name, "/www/" + place)
PYTHON`;

/**
 * A stand-in outside that answers for Debian's repositories, with these packages and all that they
 * would bring to the `debian` image. So a recipe's `apt-get install` works with no real uplink.
 */
export async function standInMirror(packages: string[]) {
  const outside = await standInOutside(undefined, DEBIAN_HOSTS);
  const quietly = { signal: new AbortController().signal, emit: () => {} };
  await withEngineWork('mirror', quietly, async (engine, reporter) => {
    const tag = `package-mirror:${randomBytes(4).toString('hex')}`;
    const { id } = await new ImageMaker(engine, reporter).ensure('debian');
    // Only an image with packages to install is made with a network.
    await deriveImage(engine, reporter, id, {
      name: 'mirror',
      tag,
      packages: ['apt'],
      setup: download(packages),
    });
    const holder = await createHelper(engine, { role: 'mirror', image: tag, argv: ['/never-run'] });
    try {
      await outside.container.putArchive(await holder.getArchive({ path: '/www' }), { path: '/' });
    } finally {
      await holder.remove();
      await imageStore.remove(tag);
    }
  });
  const buildFlags = [
    ...['--uplink-network', outside.network, '--build-nameserver', outside.first],
    ...['--settle-probe', DEBIAN_HOSTS[0]],
  ];
  return { ...outside, buildFlags };
}
