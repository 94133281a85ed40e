import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { hasProgram, root, say } from './commands.js';
import { runLabelled } from './labelled.js';
import { install, missingForCluster } from './system.js';

const CONDA_FOLDER = join(root, '.cache', 'tools');
/** Programs, and the conda-forge package of each. Debian has none of them. */
const CONDA_TOOLS = {
  weed: 'seaweedfs',
  cosign: 'cosign',
  actionlint: 'actionlint',
  'docker-compose': 'docker-compose',
};
const CLUSTER_FOLDER = join(root, '.cache', 'cluster');
const CLUSTER_PACKAGES = ['kubernetes-server=1.34', 'kubernetes-node=1.34', 'etcd'];
const MOTO_FOLDER = join(root, '.cache', 'moto');
const MOTO_PACKAGES = ['moto[ssm]', 'flask', 'flask-cors'];

async function installCondaTools() {
  const has = (/** @type {string} */ name) => existsSync(join(CONDA_FOLDER, 'bin', name));
  if (Object.keys(CONDA_TOOLS).every(has)) return true;
  const packages = Object.values(CONDA_TOOLS);
  const args = ['create', '--yes', '--quiet', '-p', CONDA_FOLDER, '-c', 'conda-forge', ...packages];
  if (!hasProgram('micromamba')) {
    say(
      `Testing needs ${packages.join(', ')}, and micromamba is not here to install them, so their tests are skipped. To run them, install micromamba, or run:\n  conda ${args.join(' ')}`,
    );
    // A checkout with the reference material beside it is the project's own, and skips nothing.
    return !existsSync(join(root, '..', 'shared'));
  }
  say(`Installing ${packages.join(', ')} into .cache/tools…`);
  return runLabelled('set-up', ['micromamba', ...args]);
}

async function installMoto() {
  if (existsSync(join(MOTO_FOLDER, 'bin', 'moto_server'))) return true;
  say('Installing moto into .cache/moto…');
  const pip = [join(MOTO_FOLDER, 'bin', 'pip'), 'install', '--quiet', '--no-compile'];
  return (
    (await runLabelled('set-up', ['python3', '-m', 'venv', MOTO_FOLDER])) &&
    runLabelled('set-up', [...pip, ...MOTO_PACKAGES])
  );
}

/** The programs of a Kubernetes node. False to stop. */
export async function installCluster() {
  const canBeNode = process.getuid?.() === 0 && existsSync('/sys/fs/cgroup/memory');
  if (!canBeNode || !hasProgram('micromamba')) {
    say('A test cluster needs Linux with cgroup v1, root and micromamba.');
    return false;
  }
  if (!(await install(missingForCluster(), 'A test cluster'))) return false;
  if (existsSync(join(CLUSTER_FOLDER, 'bin', 'kubelet'))) return true;
  say('Installing Kubernetes and etcd into .cache/cluster…');
  const create = ['create', '--yes', '--quiet', '-p', CLUSTER_FOLDER, '-c', 'conda-forge'];
  return runLabelled('set-up', ['micromamba', ...create, ...CLUSTER_PACKAGES]);
}

/** Installs the servers and peers that the tests run and Debian lacks. False to stop. */
export async function installTestTools() {
  return (await Promise.all([installCondaTools(), installMoto()])).every(Boolean);
}
