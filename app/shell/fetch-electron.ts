/**
 * Electron's installer cannot resume, and ignores proxies. So its archive is first put in the cache
 * that it reads, by its own library, which knows the mirror settings and checks the digest.
 */
import { copyFile, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { cpus } from 'node:os';
import { dirname } from 'node:path';
import { makeFolder } from '../../core/base/files.ts';
import { withLock } from '../../core/base/lock.ts';
import { positiveSetting } from '../../core/base/settings.ts';
import { sha256 } from '../../core/base/sha256.ts';
import { lockPath, transferPath } from '../../core/base/state-paths.ts';
import { downloadResumably } from './resumable-download.ts';

const PROGRESS_STEPS = 10;

/** An Intel Node on an Apple processor says `x64`. */
function architecture(env: NodeJS.ProcessEnv): string {
  const isApple = process.platform === 'darwin' && cpus()[0]?.model.includes('Apple');
  return env.ELECTRON_INSTALL_ARCH || env.npm_config_arch || (isApple ? 'arm64' : process.arch);
}

/** Returns the environment in which the installer finds what was fetched. */
export async function fetchElectron(
  installer: string,
  env: NodeJS.ProcessEnv,
  report?: (text: string) => void,
): Promise<NodeJS.ProcessEnv> {
  const silenceSeconds = positiveSetting('ELECTRON_DOWNLOAD_SECONDS', 120);
  let reported = 0;
  function onProgress(bytes: number, total: number): void {
    const step = Math.floor((bytes / total) * PROGRESS_STEPS);
    if (!(step > reported)) return;
    reported = step;
    report?.(`${(step * 100) / PROGRESS_STEPS}% of ${Math.ceil(total / 1e6)} MB`);
  }
  async function download(url: string, target: string): Promise<void> {
    const file = transferPath(`electron-${sha256(url)}`);
    await makeFolder(dirname(file));
    await downloadResumably({ url, file, silenceSeconds, env, onProgress });
    await copyFile(file, target);
    // Also when its digest proves wrong, so that the next try starts afresh.
    await rm(file);
  }
  const load = createRequire(installer);
  const arch = architecture(env);
  const usesRemoteChecksums =
    env.electron_use_remote_checksums || env.npm_config_electron_use_remote_checksums;
  await withLock(lockPath('electron-download'), () =>
    load('@electron/get').downloadArtifact({
      artifactName: 'electron',
      version: load('./package.json').version,
      platform: env.ELECTRON_INSTALL_PLATFORM || env.npm_config_platform || process.platform,
      arch,
      checksums: usesRemoteChecksums ? undefined : load('./checksums.json'),
      cacheRoot: env.electron_config_cache,
      downloader: { download },
    }),
  );
  return { ...env, ELECTRON_INSTALL_ARCH: arch, npm_config_arch: arch };
}
