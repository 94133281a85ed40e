import { existsSync } from 'node:fs';
import { parse } from 'node:path';
import type { Command } from '@commander-js/extra-typings';
import { decodeText } from '../../../core/base/decode.ts';
import { StudioError } from '../../../core/base/errors.ts';
import { readAtMost } from '../../../core/base/files.ts';
import { formatBytes } from '../../../core/base/quantities.ts';
import { allFinished } from '../../../core/base/waiting.ts';
import { releaseImages } from '../../../core/build/bundled-images.ts';
import { listImages, pruneImages } from '../../../core/build/image-inventory.ts';
import { connectRuntime } from '../../../core/runtime/connect-runtime.ts';
import type { RunEngine } from '../../../core/runtime/docker/engine/labels.ts';
import { withEngineWork } from '../../../core/runtime/docker/engine-work.ts';
import { importDisk } from '../../../core/runtime/docker/images/disks/import-disk.ts';
import { checkQcow2 } from '../../../core/runtime/docker/images/disks/qcow2.ts';
import { ImageMaker } from '../../../core/runtime/docker/images/image-maker.ts';
import { deriveFrom, requireOwnName } from '../../../core/runtime/docker/images/own-images.ts';
import type { ListedImage } from '../../../core/runtime/images/image-store.ts';
import type { Reporter } from '../../../core/runtime/run-context.ts';
import { print, printJson, table } from '../../output/print.ts';
import { cancellable, showProgress } from '../../output/run-progress.ts';
import { buildCacheOption, runtimeOption } from '../run-options.ts';

const MAX_SCRIPT_BYTES = 2 ** 20;

const totalBytes = (images: ListedImage[]): number =>
  images.reduce((sum, { bytes }) => sum + bytes, 0);

function imageTable(images: ListedImage[]): string {
  const rows = images.map(({ name, digest, bytes, description }) => [
    name,
    digest?.slice(7, 19) ?? 'not made yet',
    digest ? formatBytes(bytes) : '',
    description,
  ]);
  return table([['IMAGE', 'DIGEST', 'OWN SIZE', ''], ...rows]);
}

function working<T>(work: (engine: RunEngine, reporter: Reporter) => Promise<T>): Promise<T> {
  return cancellable((signal) => withEngineWork('images', { signal, emit: showProgress }, work));
}

async function readSetup(script: string | undefined): Promise<string> {
  if (script === undefined) return '';
  if (!existsSync(script)) {
    const hint = 'Give the path of a shell script.';
    throw new StudioError('file-not-found', `${script} does not exist.`, hint);
  }
  const bytes = await readAtMost(script, MAX_SCRIPT_BYTES);
  if (bytes) return decodeText(bytes).text.replaceAll('\r\n', '\n');
  const hint = 'Have the script fetch or make its data.';
  throw new StudioError('file-too-large', `${script} is larger than 1 MiB.`, hint);
}

export function register(program: Command): void {
  const images = program
    .command('images')
    .description('list, fetch, derive, import and prune guest images');
  images
    .command('list')
    .description('the catalog, and the guests that builds have captured')
    .addOption(buildCacheOption)
    .option('--json', 'print JSON')
    .action(async ({ json }) => {
      const listed = await listImages((await connectRuntime()).imageStore);
      const reclaimable = totalBytes(listed.filter((image) => image.reclaimable));
      if (json) printJson({ images: listed, reclaimable_bytes: reclaimable });
      else
        print(
          `${imageTable(listed)}\n\n${formatBytes(reclaimable)} can be reclaimed with \`range-studio images prune\`.`,
        );
    });
  images
    .command('pull')
    .description('make catalog images or fetch OCI ones now, instead of on first use')
    .argument('<name...>', 'catalog names or OCI references')
    .addOption(runtimeOption)
    .option('--json', 'print JSON')
    .action(async (names, { runtime, json }) => {
      const pulled = await working((engine, reporter) => {
        const maker = new ImageMaker(engine, reporter);
        const ensure = runtime === 'vm' ? 'ensureBootable' : 'ensure';
        return allFinished(
          names.map(async (name) => ({ name, digest: (await maker[ensure](name)).id })),
        );
      });
      if (json) printJson({ images: pulled });
      else print(table(pulled.map(({ name, digest }) => [name, digest])));
    });
  images
    .command('derive')
    .description('make a local image from another, with more Debian packages or a set-up script')
    .argument('<name>', 'its name, for `image:` in a definition')
    .option('--from <image>', 'the image to start from', 'debian')
    .option('--package <name...>', 'packages to install')
    .option('--script <file>', 'a shell script to run in it afterwards')
    .option('--json', 'print JSON')
    .action(async (name, { from, package: packages = [], script, json }) => {
      await requireOwnName(name);
      const derivation = { name, tag: `${name}:latest`, packages, setup: await readSetup(script) };
      const digest = await working((engine, reporter) =>
        deriveFrom(engine, reporter, from, derivation),
      );
      if (json) printJson({ name, digest });
      else print(`${name}  ${digest}`);
    });
  images
    .command('import')
    .description('make a qcow2 disk an image for VM guests')
    .argument('<file>', 'a cloud image, or the disk of an opaque guest')
    .option('--name <name>', "its name, for `image:` in a definition (default: the file's)")
    .option('--json', 'print JSON')
    .action(async (file, { name = parse(file).name.toLowerCase(), json }) => {
      await checkQcow2(file);
      await requireOwnName(name);
      const imported = await working((engine, reporter) =>
        importDisk(engine, reporter, file, name),
      );
      if (json) printJson(imported);
      else print(`${name}  ${imported.digest}\nThe file's SHA-256 is ${imported.sha256}.`);
    });
  images
    .command('release')
    .description('stop keeping the images that a bundle pins')
    .argument('<folder>', 'where `render` wrote it')
    .addOption(buildCacheOption)
    .option('--json', 'print JSON')
    .action(async (folder, { json }) => {
      await releaseImages(folder);
      if (json) printJson({ released: folder });
      else print('Released. `range-studio images prune` removes what nothing else needs.');
    });
  images
    .command('prune')
    .description('report images that nothing boots from, and remove them with --yes')
    .option('--yes', 'remove them')
    .addOption(buildCacheOption)
    .option('--json', 'print JSON')
    .action(async ({ yes = false, json }) => {
      const { imageStore } = await connectRuntime();
      const found = yes
        ? await pruneImages(imageStore)
        : (await listImages(imageStore)).filter(({ reclaimable }) => reclaimable);
      const size = formatBytes(totalBytes(found));
      if (json) printJson({ removed: yes, images: found, bytes: totalBytes(found) });
      else if (found.length === 0) print('Nothing to remove.');
      else
        print(
          `${imageTable(found)}\n\n${yes ? `Removed ${size}.` : `Add --yes to remove these ${size}.`}`,
        );
    });
}
