import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, StudioError } from '../../errors.ts';
import { cachePath } from '../../folders.ts';
import { findProgram } from '../../processes.ts';
import { setting } from '../../settings.ts';
import { aptCommand } from '../../system-packages.ts';
import { unlessNotFound } from '../engine/connect.ts';
import type { Workplace } from '../workplace.ts';
import { CATALOG_REPOSITORY } from './catalog.ts';
import { followProgress, pullImage } from './pull.ts';

const SUITE = 'bookworm';
export const DEBIAN_BASE = `debian:${SUITE}-slim`;
const BOOTSTRAPPED = { repo: `${CATALOG_REPOSITORY}/base`, tag: SUITE };
const ARCHITECTURES: Record<string, string> = { x86_64: 'amd64', aarch64: 'arm64' };

async function bootstrap(
  place: Workplace,
  program: string,
  log: (text: string) => void,
): Promise<void> {
  const folder = cachePath('bootstrap');
  const archive = join(folder, 'base.tar');
  const { Architecture } = place.engine.info;
  await mkdir(folder, { recursive: true });
  const args = [
    '--variant=minbase',
    `--architectures=${ARCHITECTURES[Architecture] ?? Architecture}`,
    ...['doc', 'man', 'info', 'locale'].map(
      (name) => `--dpkgopt=path-exclude=/usr/share/${name}/*`,
    ),
    '--dpkgopt=path-include=/usr/share/doc/*/copyright',
    '--dpkgopt=path-include=/usr/share/man/man[0-9]',
    '--dpkgopt=force-unsafe-io',
    '--aptopt=Acquire::Retries "3"',
    // These are copies of this machine's files.
    '--customize-hook=: >"$1/etc/resolv.conf"; : >"$1/etc/hostname"',
  ];
  const child = spawn(program, [...args, SUITE, archive], { stdio: ['ignore', 'ignore', 'pipe'] });
  const cancel = (): boolean => child.kill('SIGTERM');
  place.signal.addEventListener('abort', cancel);
  let tail = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    tail = (tail + text).slice(-2000);
    log(text);
  });
  try {
    // Even when cancelled, wait: it unmounts its working folder on the way out.
    const [status] = await once(child, 'close');
    place.signal.throwIfAborted();
    if (status !== 0) {
      throw new StudioError(
        'image-build-failed',
        `mmdebstrap could not make the Debian base (exit status ${status}).`,
        'Check that Debian packages can be fetched. On Ubuntu, install debian-archive-keyring.',
        { details: { log_tail: tail } },
      );
    }
    await followProgress(await place.engine.docker.importImage(archive, BOOTSTRAPPED), () => {});
  } finally {
    place.signal.removeEventListener('abort', cancel);
    await rm(folder, { recursive: true, force: true });
  }
}

/** A minimal Debian in the engine: a registry's where one is reachable, else made by mmdebstrap. */
export async function ensureDebianBase(place: Workplace, name: string): Promise<string> {
  const log = (text: string): void => place.emit({ type: 'log', source: 'image', name, text });
  const bootstrapped = `${BOOTSTRAPPED.repo}:${BOOTSTRAPPED.tag}`;
  for (const reference of [bootstrapped, DEBIAN_BASE]) {
    if (await unlessNotFound(place.engine.docker.getImage(reference).inspect())) return reference;
  }
  try {
    await pullImage(place, name, DEBIAN_BASE);
    return DEBIAN_BASE;
  } catch (error) {
    place.signal.throwIfAborted();
    const program = findProgram('mmdebstrap');
    if (!program) {
      throw new StudioError(
        'image-fetch-failed',
        `There is no Debian base to build "${name}" from. ${messageOf(error)}`,
        `Connect to an image registry, or install mmdebstrap: \`${aptCommand(['mmdebstrap'])}\`.`,
      );
    }
    const reason = setting('NEVER_PULL') ? 'Pulling is off' : 'No image registry is reachable';
    log(`${reason}, so the Debian base is made with mmdebstrap.\n`);
    await bootstrap(place, program, log);
    return bootstrapped;
  }
}
