/** What `npm start`, `npm run demo` and `npm test` run: each does all the set-up that it needs. */
import { run, studio } from './setup/commands.js';
import { setUpProject } from './setup/project.js';
import { install, missingForElectron, missingForRanges } from './setup/system.js';
import { test } from './setup/test.js';

/** @type {Record<string, (args: string[]) => Promise<number>>} */
const jobs = {
  prepare: async () => 0,

  async start(args) {
    const hasDisplay = Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);
    if (hasDisplay) await install(missingForElectron(), 'The desktop window');
    const cwd = process.env.INIT_CWD ?? process.cwd();
    // The studio opens first: designing, replaying and verifying need no engine.
    const opened = run(studio('open', ...args), { cwd, stdio: ['ignore', 'inherit', 'inherit'] });
    await install(missingForRanges(), 'Running a range');
    return opened;
  },

  async demo() {
    await install(missingForRanges(), 'Running a range');
    return run(studio('demo'));
  },

  test,
};

const [job = '', ...args] = process.argv.slice(2);
setUpProject();
process.exitCode = await jobs[job]?.(args);
