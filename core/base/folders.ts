import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

type Kind = 'state' | 'cache';

function baseFolder(kind: Kind): string {
  const { env, platform } = process;
  if (env.RANGE_STUDIO_HOME) return resolve(env.RANGE_STUDIO_HOME, kind);
  if (platform === 'darwin') {
    const parent = kind === 'state' ? 'Application Support' : 'Caches';
    return join(homedir(), 'Library', parent, 'Range Studio');
  }
  if (platform === 'win32') {
    return join(env.LOCALAPPDATA || join(homedir(), 'AppData', 'Local'), 'Range Studio', kind);
  }
  return kind === 'state'
    ? join(env.XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'range-studio')
    : join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'range-studio');
}

/** A path among the things that cannot be made again: records, bindings, runs, preferences. */
export function statePath(...segments: string[]): string {
  return join(baseFolder('state'), ...segments);
}

/** A path among the things that can be rebuilt. */
export function cachePath(...segments: string[]): string {
  return join(baseFolder('cache'), ...segments);
}
