/** What `npm start`, `npm test` and their like run: each does all the set-up that it needs. */
import { projectNode, run, say, studio } from './setup/commands.js';
import { setUpProject } from './setup/project.js';
import {
  install,
  joinDockerGroup,
  missingForElectron,
  missingForRanges,
  missingForReplay,
  withDockerGroup,
} from './setup/system.js';
import { test } from './setup/test.js';

/** @type {Record<string, (args: string[]) => Promise<number>>} */
const jobs = {
  prepare: async () => 0,

  async start(args) {
    const hasDisplay = Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);
    if (hasDisplay) await install(missingForElectron(), 'The desktop window');
    const cwd = process.env.INIT_CWD ?? process.cwd();
    // The studio opens first: designing, replaying and verifying need no engine.
    const opened = run(withDockerGroup(studio('open', ...args)), {
      cwd,
      stdio: ['ignore', 'inherit', 'inherit'],
    });
    await install(missingForRanges(), 'Running a range');
    await install(missingForReplay(), 'Reading what packets carry');
    if (await joinDockerGroup()) say('To run ranges, close the studio and `npm start` again.');
    return opened;
  },

  async demo() {
    await install(missingForRanges(), 'Running a range');
    await joinDockerGroup();
    return run(withDockerGroup(studio('demo')));
  },

  test,

  bench: (args) => run([projectNode(), 'bench/run.ts', ...args]),

  package: (args) => run([projectNode(), 'scripts/package.ts', ...args]),
};

const [job = '', ...args] = process.argv.slice(2);
setUpProject();
process.exitCode = await jobs[job]?.(args);
