/** This installation's own program, as the files that make a far owner of the image `run-owner`. */
import { createHash } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { StudioError } from '../../base/errors.ts';
import { unlessMissing } from '../../base/files.ts';
import { builtPath, shippedPath } from '../../base/installation.ts';
import { sha256 } from '../../base/sha256.ts';
import { CATALOG_REPOSITORY, catalogImage } from './catalog.ts';

export const OWNER_IMAGE = 'run-owner';

const ROOT = 'opt/range-studio';
const ENTRY = 'dist/node/far-owner.worker.cjs';
const SOCKET = '/run/owner.sock';

export const OWNER_PROGRAM = {
  repository: `${CATALOG_REPOSITORY}/owner-program`,
  /** The run's id comes after these. */
  argv: ['node', `/${ROOT}/${ENTRY}`],
  /** In a pod, these come first. */
  podArgv: ['tini', '-g', '--', 'sh', `/${ROOT}/recipes/images/cluster-runner/pod.sh`],
  doctorArgv: ['node', `/${ROOT}/dist/node/cli.cjs`, 'doctor', '--json'],
  /** Where it takes clients. */
  socket: SOCKET,
  /** Where it keeps its order, its record and all that it has to tell. */
  folder: '/var/lib/run',
  /** Run beside it, this makes its own input and output a client's connection. */
  connectArgv: ['socat', '-b65536', '-', `UNIX-CONNECT:${SOCKET},retry=600,interval=0.05`],
};

/** Not `listTree`: in the desktop app these are inside an archive, where files have no stream. */
async function* filesUnder(folder: string, name: string): AsyncGenerator<[string, Buffer]> {
  const entries = (await unlessMissing(readdir(folder, { withFileTypes: true }))) ?? [];
  for (const entry of entries.sort((one, other) => (one.name < other.name ? -1 : 1))) {
    const [path, inner] = [join(folder, entry.name), `${name}/${entry.name}`];
    if (entry.isDirectory()) yield* filesUnder(path, inner);
    else yield [inner, await readFile(path)];
  }
}

async function* programFiles(): AsyncGenerator<[name: string, bytes: Buffer]> {
  // It marks the installation's root.
  yield ['package.json', Buffer.from('{}\n')];
  yield* filesUnder(builtPath('node'), 'dist/node');
  yield* filesUnder(shippedPath('recipes', 'images'), 'recipes/images');
}

async function* tarOfProgram(): AsyncGenerator<Buffer> {
  const tar = (await import('tar-stream')).pack();
  for await (const [name, bytes] of programFiles())
    tar.entry({ name: `${ROOT}/${name}`, mtime: new Date(0) }, bytes);
  tar.finalize();
  yield* tar as AsyncIterable<Buffer>;
}

async function digestOfProgram(): Promise<string> {
  const hash = createHash('sha256');
  let hasEntry = false;
  for await (const [name, bytes] of programFiles()) {
    hash.update(`${name} ${bytes.length}\n`).update(bytes);
    hasEntry ||= name === ENTRY;
  }
  if (hasEntry) return hash.digest('hex');
  throw new StudioError(
    'studio-not-built',
    `A run on another machine needs the built program, which is not in ${builtPath('node')}.`,
    'Run `npm run build`.',
  );
}

let digest: string | undefined;

/** The tag of the image that holds this very program, on today's `run-owner`. */
export async function ownerProgramTag(): Promise<string> {
  digest ??= await digestOfProgram();
  const key = sha256(`${(await catalogImage(OWNER_IMAGE))?.tag} ${digest}`);
  return `${OWNER_PROGRAM.repository}:${key.slice(0, 16)}`;
}

/** A tar, to be unpacked at `/`. */
export const packOwnerProgram = (): Readable => Readable.from(tarOfProgram());
