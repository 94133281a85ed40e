import { spawnSync } from 'node:child_process';
import { accessSync, constants, existsSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { hasProgram, run, say } from './commands.js';

/** @typedef {{apt: string, dnf: string, pacman: string, brew?: string, units?: string}} Package */

const isLinux = process.platform === 'linux';
const hasApt = isLinux && hasProgram('apt-get');
const isRoot = process.getuid?.() === 0;

/** @param {string} apt @param {Partial<Package>} [others] @returns {Package} */
const named = (apt, others = {}) => ({ apt, dnf: apt, pacman: apt, ...others });

function hasEngine() {
  const sockets = [
    '/var/run/docker.sock',
    join(homedir(), '.docker', 'run', 'docker.sock'),
    join(homedir(), '.docker', 'desktop', 'docker.sock'),
  ];
  return (
    Boolean(process.env.DOCKER_HOST) ||
    sockets.some((path) => existsSync(path)) ||
    hasProgram(isLinux ? 'dockerd' : 'docker')
  );
}

/** What running a range lacks. @returns {Package[]} */
export function missingForRanges() {
  const engine = hasEngine()
    ? []
    : [named('docker.io', { dnf: 'moby-engine', pacman: 'docker', brew: 'docker' })];
  // Root may run a private engine, which uses these; so does anyone who cannot reach a registry.
  const helpers =
    hasApt && (isRoot || engine.length > 0)
      ? ['mmdebstrap', 'slirp4netns'].filter((name) => !hasProgram(name))
      : [];
  const needsKeyring =
    helpers.includes('mmdebstrap') && !existsSync('/usr/share/keyrings/debian-archive-keyring.gpg');
  return [
    ...engine,
    ...[...helpers, ...(needsKeyring ? ['debian-archive-keyring'] : [])].map((name) => named(name)),
  ];
}

/** The shared libraries that Electron lacks. @returns {Package[]} */
export function missingForElectron() {
  if (!isLinux) return [];
  const known = spawnSync('/sbin/ldconfig', ['-p'], { encoding: 'utf8' }).stdout ?? '';
  return Object.entries({
    'libgtk-3.so.0': named('libgtk-3-0', { dnf: 'gtk3', pacman: 'gtk3' }),
    'libnss3.so': named('libnss3', { dnf: 'nss', pacman: 'nss' }),
    'libasound.so.2': named('libasound2', { dnf: 'alsa-lib', pacman: 'alsa-lib' }),
    'libgbm.so.1': named('libgbm1', { dnf: 'mesa-libgbm', pacman: 'mesa' }),
  }).flatMap(([library, needed]) => (known.includes(library) ? [] : [needed]));
}

/** Wireshark's engine, which names what packets carry. @returns {Package[]} */
export function missingForReplay() {
  if (!isLinux || hasProgram('sharkd')) return [];
  return [named('wireshark-common', { dnf: 'wireshark-cli', pacman: 'wireshark-cli' })];
}

/** @param {boolean} withSlow @returns {Package[]} */
export function missingForTests(withSlow) {
  const browsers = ['chromium', 'chromium-browser', 'google-chrome'];
  /** By the program that each brings. @type {Record<string, Package>} */
  const packages = {
    tshark: named('tshark', { dnf: 'wireshark-cli', pacman: 'wireshark-cli', brew: 'wireshark' }),
    skopeo: named('skopeo', { brew: 'skopeo' }),
    zsh: named('zsh', { brew: 'zsh' }),
    fish: named('fish', { brew: 'fish' }),
    ...(isLinux && {
      'desktop-file-validate': named('desktop-file-utils'),
      'update-mime-database': named('shared-mime-info'),
      'xvfb-run': named('xvfb', { dnf: 'xorg-x11-server-Xvfb', pacman: 'xorg-server-xvfb' }),
      xauth: named('xauth', { dnf: 'xorg-x11-xauth', pacman: 'xorg-xauth' }),
      ip: named('iproute2', { dnf: 'iproute' }),
      ssh: named('openssh-client', { dnf: 'openssh-clients', pacman: 'openssh' }),
      sshd: named('openssh-server', { pacman: 'openssh', units: 'ssh.service ssh.socket' }),
    }),
    ...(hasApt && {
      'docker-registry': named('docker-registry', { units: 'docker-registry.service' }),
    }),
    ...(hasApt && withSlow && { 'firefox-esr': named('firefox-esr') }),
    ...(hasApt && isRoot && withSlow && { 'qemu-system-x86_64': named('qemu-system-x86') }),
  };
  return [
    ...(browsers.some(hasProgram) ? [] : [named('chromium', { brew: 'chromium' })]),
    ...Object.entries(packages).flatMap(([program, needed]) => (hasProgram(program) ? [] : needed)),
  ];
}

/** @returns {Package[]} */
export function missingForCluster() {
  /** By a file that each brings. */
  const packages = {
    '/usr/bin/ctr': 'containerd',
    '/usr/lib/cni/bridge': 'containernetworking-plugins',
    '/bin/busybox': 'busybox-static',
    '/usr/bin/socat': 'socat',
    '/usr/bin/curl': 'curl',
    '/usr/bin/docker-registry': 'docker-registry',
  };
  return Object.entries(packages).flatMap(([file, name]) =>
    existsSync(file) ? [] : named(name, { units: name === 'docker-registry' ? name : undefined }),
  );
}

/** @param {Package[]} packages */
function commandFor(packages) {
  const list = (/** @type {keyof Package} */ manager) =>
    packages.map((each) => each[manager]).join(' ');
  if (process.platform === 'darwin') return `brew install --cask ${list('brew')}`;
  if (process.platform === 'win32') return 'winget install Docker.DockerDesktop';
  if (hasApt) return `sudo apt-get update && sudo apt-get install -y ${list('apt')}`;
  return hasProgram('pacman')
    ? `sudo pacman -S ${list('pacman')}`
    : `sudo dnf install ${list('dnf')}`;
}

/** @param {string} question */
async function agrees(question) {
  if (!process.stdin.isTTY || !hasProgram('sudo')) return false;
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await prompt.question(`${question} [Y/n] `).catch(() => 'no');
  prompt.close();
  return /^(y|yes|)$/i.test(answer.trim());
}

// Newer releases renamed some libraries with a t64 suffix, and left the old name ambiguous.
// Debian starts a server when it is installed; the tests start their own, on loopback.
const APT_INSTALL = `
export DEBIAN_FRONTEND=noninteractive
units=$1; shift
apt-get update -qq
for name; do
  shift
  if apt-cache show "\${name}t64" >/dev/null 2>&1; then name=\${name}t64; fi
  set -- "$@" "$name"
done
apt-get install -qq -y -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 "$@" >/dev/null || exit
[ ! -d /run/systemd/system ] || for unit in $units; do systemctl disable --now "$unit" || :; done`;

/**
 * On Debian and Ubuntu, installs packages: at once as root, and after asking otherwise. Elsewhere,
 * or when that fails, it prints the command to run.
 * @param {Package[]} packages @param {string} purpose @returns {Promise<boolean>}
 */
export async function install(packages, purpose) {
  if (packages.length === 0) return true;
  const names = packages.map(({ apt }) => apt);
  if (
    hasApt &&
    (isRoot || (await agrees(`${purpose} needs ${names.join(', ')}. Install with sudo?`)))
  ) {
    say(`Installing ${names.join(', ')}…`);
    const units = packages.flatMap((each) => each.units ?? []).join(' ');
    const argv = [...(isRoot ? [] : ['sudo']), 'sh', '-c', APT_INSTALL, 'sh', units, ...names];
    if ((await run(argv, { stdio: ['inherit', 2, 2] })) === 0) return true;
  }
  say(`${purpose} needs packages that are missing. Install them with:\n  ${commandFor(packages)}`);
  return false;
}

function isLockedOutOfDocker() {
  try {
    accessSync('/var/run/docker.sock', constants.W_OK);
    return false;
  } catch (error) {
    return (
      isLinux &&
      !process.env.DOCKER_HOST &&
      /** @type {NodeJS.ErrnoException} */ (error).code === 'EACCES'
    );
  }
}

function belongsToDockerGroup() {
  const groups = spawnSync('id', ['-Gn', userInfo().username], { encoding: 'utf8' }).stdout ?? '';
  return groups.split(/\s+/).includes('docker');
}

/** Offers to let this user use the engine. True when they have just been added to its group. */
export async function joinDockerGroup() {
  if (!isLockedOutOfDocker() || belongsToDockerGroup()) return false;
  const question =
    'Running a range needs the docker group, whose members can act as root. Join it with sudo?';
  return (
    (await agrees(question)) &&
    (await run(['sudo', 'usermod', '-aG', 'docker', userInfo().username])) === 0
  );
}

/** A new group takes effect at the next login. Until then `sg` lends it. @param {string[]} argv */
export function withDockerGroup(argv) {
  if (!isLockedOutOfDocker() || !hasProgram('sg') || !belongsToDockerGroup()) return argv;
  return [
    'sg',
    'docker',
    '-c',
    `exec ${argv.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(' ')}`,
  ];
}
