import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, StudioError } from '../../../base/errors.ts';
import { findProgram } from '../../../base/processes.ts';
import { setting } from '../../../base/settings.ts';
import { bootstrapCache } from '../../../base/state-paths.ts';
import { aptCommand } from '../../../base/system-packages.ts';
import { CATALOG_REPOSITORY } from '../../images/catalog.ts';
import type { Reporter } from '../../run-context.ts';
import { unlessNotFound } from '../engine/connect.ts';
import type { RunEngine } from '../engine/labels.ts';
import { followProgress, pullImage } from './pull.ts';

const SUITE = 'bookworm';
export const DEBIAN_BASE = `debian:${SUITE}-slim`;
const BOOTSTRAPPED = { repo: `${CATALOG_REPOSITORY}/base`, tag: SUITE };
const ARCHITECTURES: Record<string, string> = { x86_64: 'amd64', aarch64: 'arm64' };

// Done last: given these filters at the start, mmdebstrap takes half as long again to apply them.
const SLIM_DOWN = `cd "$1"
printf 'path-exclude=/usr/share/%s/*\\n' doc man info locale >etc/dpkg/dpkg.cfg.d/slim
printf 'path-include=/usr/share/%s\\n' 'doc/*/copyright' 'man/man[0-9]' >>etc/dpkg/dpkg.cfg.d/slim
find usr/share/doc -type f ! -name copyright -delete
find usr/share/man usr/share/info usr/share/locale ! -type d -delete
# These are copies of this machine's files.
: >etc/resolv.conf; : >etc/hostname`;

async function bootstrap(
  engine: RunEngine,
  reporter: Reporter,
  program: string,
  log: (text: string) => void,
): Promise<void> {
  const folder = bootstrapCache();
  const archive = join(folder, 'base.tar');
  const { Architecture } = engine.info;
  await mkdir(folder, { recursive: true });
  const args = [
    '--variant=minbase',
    `--architectures=${ARCHITECTURES[Architecture] ?? Architecture}`,
    '--dpkgopt=force-unsafe-io',
    '--aptopt=Acquire::Retries "3"',
    '--aptopt=Acquire::Languages "none"',
    `--customize-hook=${SLIM_DOWN}`,
  ];
  const child = spawn(program, [...args, SUITE, archive], { stdio: ['ignore', 'ignore', 'pipe'] });
  const cancel = (): boolean => child.kill('SIGTERM');
  reporter.signal.addEventListener('abort', cancel);
  let tail = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    tail = (tail + text).slice(-2000);
    log(text);
  });
  try {
    // Even when cancelled, wait: it unmounts its working folder on the way out.
    const [status] = await once(child, 'close');
    reporter.signal.throwIfAborted();
    if (status !== 0) {
      throw new StudioError(
        'image-build-failed',
        `mmdebstrap could not make the Debian base (exit status ${status}).`,
        'Check that Debian packages can be fetched. On Ubuntu, install debian-archive-keyring.',
        { details: { log_tail: tail } },
      );
    }
    await followProgress(await engine.docker.importImage(archive, BOOTSTRAPPED), () => {});
  } finally {
    reporter.signal.removeEventListener('abort', cancel);
    await rm(folder, { recursive: true, force: true });
  }
}

/** A minimal Debian in the engine: a registry's where one is reachable, else made by mmdebstrap. */
export async function ensureDebianBase(
  engine: RunEngine,
  reporter: Reporter,
  name: string,
): Promise<string> {
  const log = (text: string): void => reporter.emit({ type: 'log', source: 'image', name, text });
  const bootstrapped = `${BOOTSTRAPPED.repo}:${BOOTSTRAPPED.tag}`;
  for (const reference of [bootstrapped, DEBIAN_BASE]) {
    if (await unlessNotFound(engine.docker.getImage(reference).inspect())) return reference;
  }
  try {
    await pullImage(engine, reporter, name, DEBIAN_BASE);
    return DEBIAN_BASE;
  } catch (error) {
    reporter.signal.throwIfAborted();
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
    await bootstrap(engine, reporter, program, log);
    return bootstrapped;
  }
}
