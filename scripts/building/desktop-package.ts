import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'yaml';
import { builtPath, shippedPath } from '../../core/base/installation.ts';

const FIRST_WITH_FILE_PROTOCOL_FUSE = 29;

/** `electron-builder.yml`, adjusted to RANGE_STUDIO_DIST and ELECTRON_OVERRIDE_DIST_PATH. */
async function configuration(output: string | undefined): Promise<object> {
  const config = parse(await readFile(shippedPath('electron-builder.yml'), 'utf8'));
  for (const set of [...config.files, ...config.extraResources]) {
    const [top, ...rest] = set.from?.split('/') ?? [];
    if (top === 'dist') set.from = builtPath(...rest);
  }
  if (output) config.directories.output = output;
  const { GITHUB_SERVER_URL, GITHUB_REPOSITORY, ELECTRON_OVERRIDE_DIST_PATH } = process.env;
  if (GITHUB_REPOSITORY)
    config.extraMetadata.homepage = `${GITHUB_SERVER_URL}/${GITHUB_REPOSITORY}`;
  if (!ELECTRON_OVERRIDE_DIST_PATH) return config;
  const version = await readFile(join(ELECTRON_OVERRIDE_DIST_PATH, 'version'), 'utf8');
  config.electronDist = ELECTRON_OVERRIDE_DIST_PATH;
  config.electronVersion = version.trim().replace(/^v/, '');
  if (Number.parseInt(config.electronVersion, 10) < FIRST_WITH_FILE_PROTOCOL_FUSE) {
    delete config.electronFuses.grantFileProtocolExtraPrivileges;
  }
  return config;
}

/** Packages what is built for this platform, as the named targets or as all. Returns their files. */
export async function packageDesktop(targets: string[], output?: string): Promise<string[]> {
  const { build, Platform } = await import('electron-builder');
  const scratch = await mkdtemp(join(tmpdir(), 'range-studio-package-'));
  try {
    const config = join(scratch, 'electron-builder.json');
    await writeFile(config, JSON.stringify(await configuration(output)));
    process.env.CUSTOM_FPM_PATH ??= shippedPath('scripts', 'building', 'make-deb.js');
    return await build({
      projectDir: shippedPath(),
      config,
      publish: 'never',
      targets: Platform.current().createTarget(targets.length > 0 ? targets : null),
    });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
