/**
 * Where Range Studio keeps things on this machine. No other file builds a path in these folders.
 *
 *   state/                 What cannot be made again
 *     runs/ID/             A run's summary and logs
 *     leases/              One file for each run that holds resources in an engine
 *     records/             Sealed records, unless a setting sends them elsewhere
 *     evals/ID/            An eval's plan, the log of its attempts, and its script
 *     bindings/            The seal digests of this machine's records
 *     engagements/ID/      An engagement's definition, profiles and provenance
 *     evidence/ID/         Its journal
 *     vaults/              Sealed engagements
 *     keys/, machine-key/  Signing keys, and the one used when there is no other
 *     authorities/         Certificates of private authorities, put there by the user
 *     drafts/              Unsaved edits
 *     findings/            Notes on recordings that have no folder to keep them beside
 *     devboxes/NAME/       A devbox's resources and SSH files
 *     locks/               Locks between processes
 *     *.json               Settings: remotes, trusted folders, preferences, the window
 *   cache/                 What can be rebuilt
 */
import { homedir } from 'node:os';
import { join, relative, resolve, sep } from 'node:path';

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

export const stateFolder = (): string => baseFolder('state');
export const cacheFolder = (): string => baseFolder('cache');

/** Without a name, a function that takes one gives the folder that holds them all. */
const state = (...names: string[]): string => join(stateFolder(), ...names);
const cache = (...names: string[]): string => join(cacheFolder(), ...names);

type RunPart =
  | `${'run' | 'far'}.json`
  | `${'events' | 'stages' | 'entries' | 'fetched'}.jsonl`
  | 'recipes'
  | 'verify'
  | 'sent'
  | 'read-back'
  | 'proof-record';
type EvalPart = 'plan.json' | 'plan.tsr' | 'log.jsonl' | 'play.json' | 'lock';
type DevboxPart = 'devbox.json' | 'id_ed25519' | 'id_ed25519.pub' | 'known_hosts' | 'ssh_config';

export const runPath = (id = '', part: RunPart | '' = ''): string => state('runs', id, part);
export const leasePath = (file = ''): string => state('leases', file);
export const recordsFolder = (): string => state('records');
export const evalPath = (id = '', part: EvalPart | '' = ''): string => state('evals', id, part);
export const bindingFile = (name: string): string => state('bindings', `${name}.json`);

export const engagementPath = (id = '', key = ''): string => state('engagements', id, key);
export const profileFolder = (id: string, profile: string): string =>
  state('engagements', id, 'profiles', profile);
export function engagementOfProfile(path: string): string | undefined {
  const [id, folder] = relative(engagementPath(), resolve(path)).split(sep);
  return id !== '..' && folder === 'profiles' ? id : undefined;
}
export const journalFolder = (id: string): string => state('evidence', id);
export const vaultsFolder = (): string => state('vaults');

export const keysFolder = (): string => state('keys');
export const keyFile = (name: string, kind: 'pub' | 'key'): string =>
  state('keys', `${name}.${kind}`);
export const machinePrivateKeyFile = (): string => state('machine-key', 'private.pem');
export const machinePublicKeyFile = (): string => state('machine-key', 'cosign.pub');

export const authoritiesFolder = (): string => state('authorities');

export const draftFile = (digest: string): string => state('drafts', 'ranges', `${digest}.json`);
export const windowCopyPath = (file = ''): string => state('drafts', file);
export const keptValuePath = (file = ''): string => state('drafts', 'values', file);
export const draftsLock = (): string => state('drafts', 'lock');
export const findingsFile = (digest: string): string => state('findings', `${digest}.json`);

export const devboxesFolder = (): string => state('devboxes');
export function devboxPath(name: string, part: DevboxPart | '' = ''): string {
  return state('devboxes', name, part);
}

export const lockPath = (name: string): string => state('locks', name);
export const machineNameFile = (): string => state('machine-name');
export const remotesFile = (): string => state('remotes.json');
export const trustedFoldersFile = (): string => state('trusted-folders.json');
export const preferencesFile = (): string => state('preferences.json');
export const windowFile = (): string => state('window.json');

/** Where new ranges go. They are the user's own files, so as a rule not among the state. */
export function defaultRangesFolder(): string {
  return process.env.RANGE_STUDIO_HOME ? state('ranges') : join(homedir(), 'Ranges');
}

export const buildsCache = (): string => cache('builds');
export const recipesCache = (): string => cache('recipes');
export const transferPath = (...names: string[]): string => cache('transfers', ...names);
export const unpackedCache = (): string => cache('unpacked');
export const bootstrapCache = (): string => cache('bootstrap');
export const privateEngineCache = (): string => cache('engine');
export const exampleCache = (name: string): string => cache('examples', `${name}.json`);
export const verdictsCache = (name = ''): string => cache('verdicts', name);
export const desktopCache = (): string => cache('desktop');

/** The root certificates of the timestamp authorities that the user trusts. */
export const timestampRootsFile = (): string => join(keysFolder(), 'timestamp-roots.pem');
