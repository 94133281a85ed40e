import { execFile } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { isRoot } from '../../core/base/processes.ts';
import { openToolBridge } from '../../core/build/tool-bridge.ts';
import { listLeases } from '../../core/runtime/lease.ts';
import { boot, cli, home, lab, writeRange } from '../testing/harness.ts';

const NOBODY = 65_534;
const TRY_EACH = `
  process.setgroups([]), process.setgid(${NOBODY}), process.setuid(${NOBODY});
  for (const path of process.argv.slice(1)) {
    const attempt = path.endsWith('.sock')
      ? events.once(net.connect(path).unref(), 'connect')
      : fs.promises.open(path, fs.constants.O_NONBLOCK);
    console.log(await attempt.then(() => 'open', ({ code }) => code));
  }`;

async function openedByAnother(...paths: string[]): Promise<string[]> {
  const { stdout } = await promisify(execFile)(process.execPath, ['--eval', TRY_EACH, ...paths]);
  return stdout.trim().split('\n');
}

describe.runIf(isRoot())('another account, where the home folder is open to all', () => {
  chmodSync(home, 0o755);

  test("reaches neither a run's owner, nor its record, nor a recipe's tools", async () => {
    const { run } = await boot(lab('private'));
    const [{ socket }] = await listLeases();
    const bridge = await openToolBridge(undefined, home);
    onTestFinished(bridge.close);
    const control = join(home, 'public');
    writeFileSync(control, '', { mode: 0o644 });
    const calls = join(dirname(bridge.tools.IR_EXEC), 'calls');
    const answers = await openedByAnother(control, socket, run.evidence, calls);
    expect(answers).toEqual(['open', 'EACCES', 'EACCES', 'EACCES']);
  });

  test('cannot have a socket put in a folder that it may enter', async () => {
    const folder = join(home, 'range-studio-0');
    mkdirSync(folder);
    chmodSync(folder, 0o777);
    const { json } = await cli(['up', writeRange(lab('exposed')), '--json'], {
      env: { TMPDIR: home },
    });
    expect([json.code, readdirSync(folder)]).toEqual(['socket-folder-unsafe', []]);
  });
});
