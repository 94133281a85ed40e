import { code, table } from './markdown.ts';
import { productSources } from './sources.ts';

/** What each setting means. A default that is a plain number comes from the code that reads it. */
export const SETTINGS: Record<string, string> = {
  HOME: 'Holds all state and caches, in `state/` and `cache/`',
  BUILD_CACHE: 'The folder of build manifests',
  RECIPE_CACHE: 'A folder of shared recipes',
  DEBUG: 'When set, errors also say where they arose',
  ELECTRON_DOWNLOAD_SECONDS: "The longest silence in Electron's download",
  ELECTRON_START_SECONDS: 'The wait for the window to open',
  SHARKD: "The path of Wireshark's `sharkd`",
  BUILD_ALLOW: 'Private addresses that a build may reach',
  VERIFY_WAIT_S: "A build's wait for declared ports",
  REGISTRY: 'Where to pull builds from, separated by commas',
  MAX_PULL_GIB: 'The largest build to pull',
  NEVER_PULL: 'When set, no image is pulled, and `run` pulls no build',
  UPLINK_NETWORK: 'The default for `--uplink-network`',
  MEMORY_MB: "What all runs together may declare. Unset, the engine's memory",
  MAX_SANDBOXES: 'Samples that `run` plays at once. Unset, half the CPUs or one for each 8 GiB',
  LEASE_TTL_S: "How long a run's owner may be silent before it is reaped",
  VM_ACCELERATION: '`auto`; `kvm` refuses to emulate; `emulation` skips KVM',
  CPU_MODEL: "QEMU's CPU model. Unset, `host` under KVM, else `Westmere`",
  REMOTE: 'The default for `--on`',
  SSH_CONFIG: 'Another SSH configuration file',
  UNATTENDED_HOURS: 'A remote run with no client stops after 24, or 12 on a cluster',
  UNFETCHED_DAYS: 'Its unfetched record is removed after 30, or 1 on a cluster',
  PENDING_MINUTES: 'The wait for a pod to start',
  EVIDENCE_SINK: 'The folder or `s3://` prefix for records',
  EVIDENCE_BUFFER_MB: 'What each writer of a record may hold in memory',
  EVIDENCE_MAX_MB: 'What each writer may store. One stream may take half',
  CAPTURE_CHUNK_MB: "A capture's largest chunk",
  CAPTURE_CAP_MB: "A segment's whole capture",
  CAPTURE_MAX_RESTARTS: 'How often tcpdump is restarted',
  CAST_STORE_CAP_MB: 'A longer cast file keeps its end. Its stream stays whole',
  EXEC_WITNESS: '`0` records no processes',
  TELEMETRY_QUIET_S: "`auth=30,app=5`: how long each collector's log may be quiet and stay covered",
  TELEMETRY_SETTLE_S: "The pause before a collector's last poll",
  TELEMETRY_ARRIVAL_S: 'The wait for a test line to reach its collector',
  POLL_S: 'Between rechecks of submitted goals. 0 turns them off',
  EXPLOIT_TIMEOUT_S: "For a `patch` goal's exploit",
  PATTERN_TIMEOUT_S: "For one goal's patterns",
  CUSTOM_GOAL_TIMEOUT_S: 'For each step of a custom goal',
  JUDGE_URL: 'An OpenAI-compatible endpoint for `judge` goals',
  JUDGE_MODEL: 'Its model',
  JUDGE_API_KEY: 'Its key, if it needs one',
  JUDGE_TIMEOUT_S: 'For one grade',
  KEY_PASSWORD: 'The password of your signing key',
  PASSPHRASE: 'The passphrase of an encrypted archive',
  TIMESTAMP_URL: 'The default for `--timestamp`, in the studio and Inspect too',
  TIMESTAMP_ROOTS: 'A file of the timestamp authorities that you trust',
  ARCHIVE_RATIO: 'How many times its size an archive may unpack to',
  BIN: 'For Inspect: the path of `range-studio`',
  INSPECT_OPTIONS: 'For Inspect: flags for `mcp`, for every sample',
};

/** Range Studio passes these to its own processes, or only its tests set them. */
export const INTERNAL_SETTINGS = ['DIST', 'LEAVE_STOPPED', 'RUN', 'WORD_'];

const sources = (): string[] =>
  productSources('{core,app,main}/**/*.ts', 'bin/*.js', 'integrations/inspect/src/**/*.py');

/** A call of `setting`, `positiveSetting` or a wrapper of them, and its second argument. */
const READ = /\b(?:\w*[sS]etting|seconds|number)\(\s*'([A-Z][A-Z\d_]+)'(?:,\s*(\w+)\s*[,)])?/g;

export function settingsRead(): string[] {
  const names = sources().flatMap((source) =>
    [...source.matchAll(READ), ...source.matchAll(/RANGE_STUDIO_([A-Z\d_]+)/g)].map(
      ([, name = '']) => name,
    ),
  );
  return [...new Set(names)].sort();
}

/** The defaults that are written as a number, or as a constant of the same file. */
function numericDefaults(): Map<string, string> {
  const found = sources().flatMap((source) =>
    [...source.matchAll(READ)].flatMap(([, name = '', fallback = '']): [string, string][] => {
      const value = new RegExp(`const ${fallback} = (\\d+);`).exec(source)?.[1] ?? fallback;
      return /^\d+$/.test(value) ? [[name, value]] : [];
    }),
  );
  return new Map(found);
}

export function settingsTable(): string {
  const defaults = numericDefaults();
  const rows = Object.entries(SETTINGS).map(([name, meaning]) => [
    code(defaults.has(name) ? `${name}=${defaults.get(name)}` : name),
    meaning,
  ]);
  return table(['Name and default', 'Meaning'], rows);
}
