import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { hasProgram, root, say, step } from './commands.js';

const FOLDER = join(root, '.cache', 'tools');
/** Programs, and the conda-forge package of each. Debian has neither. */
const TOOLS = { weed: 'seaweedfs', cosign: 'cosign' };

/** Installs the S3 server and the signing peer that the tests run. False to stop. */
export function installTestTools() {
  if (Object.keys(TOOLS).every((name) => existsSync(join(FOLDER, 'bin', name)))) return true;
  const packages = Object.values(TOOLS);
  const args = ['create', '--yes', '--quiet', '-p', FOLDER, '-c', 'conda-forge', ...packages];
  if (!hasProgram('micromamba')) {
    say(
      `Testing needs ${packages.join(' and ')}, and micromamba is not here to install them, so the S3 and cosign tests are skipped. To run them, install micromamba, or run:\n  conda ${args.join(' ')}`,
    );
    // A checkout with the reference material beside it is the project's own, and skips nothing.
    return !existsSync(join(root, '..', 'shared'));
  }
  say(`Installing ${packages.join(', ')} into .cache/tools…`);
  if (step(['micromamba', ...args])) return true;
  say(`micromamba could not install ${packages.join(' and ')}.`);
  return false;
}
