import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { sandboxArguments } from '../app/shell/desktop-launcher.ts';
import { READY_LINE } from '../app/shell/window-requests.ts';
import { expect, test } from './fixtures.ts';
import { launchPackaged, ordinaryUser } from './testing/packaged.ts';
import { writeRange } from './testing/run-view.ts';
import { terminate } from './testing/shells.ts';

test.describe('the packaged app', { tag: '@desktop' }, () => {
  test.use({ packaged: true });
  test.beforeEach(({ launcher }) => test.skip('missing' in launcher, launcher.missing));

  test('hands what a second launch names to the first window', async ({
    page,
    packagedApp,
    home,
    scratch,
  }) => {
    const range = pathToFileURL(join(await writeRange(scratch), 'range.yaml')).href;
    const { child } = launchPackaged(await packagedApp(), [...sandboxArguments(), range], { home });
    expect(await once(child, 'exit')).toEqual([0, null]);
    await expect(page.getByRole('region', { name: 'Design view' })).toContainText('10.90.0.10');
  });

  test('cannot be made to run a script as Node', async ({ packagedApp, home, scratch }) => {
    const [script, mark] = [join(scratch, 'script.cjs'), join(scratch, 'ran')];
    await writeFile(script, `require('fs').writeFileSync(${JSON.stringify(mark)}, '')`);
    const { child, prints } = launchPackaged(
      await packagedApp(),
      [...sandboxArguments(), '--inspect-brk=127.0.0.1:0', script],
      {
        home,
        env: { ELECTRON_RUN_AS_NODE: '1', NODE_OPTIONS: `--require ${JSON.stringify(script)}` },
      },
    );
    try {
      // With a debugger awaited, or as Node, it would never open its window.
      await prints(new RegExp(READY_LINE));
      expect(existsSync(mark)).toBe(false);
    } finally {
      await terminate(child);
    }
  });

  test('refuses an ordinary user who has no sandbox', async ({ packagedApp, home, scratch }) => {
    const options = { home, ...(await ordinaryUser(scratch)) };
    const { child, prints } = launchPackaged(await packagedApp(), ['--no-sandbox'], options);
    try {
      const [said] = await prints(/error \[sandbox-unavailable\].*\nhint:.*/);
      expect(said).toContain('install the .deb');
    } finally {
      // Its message box waits for an answer.
      child.kill('SIGKILL');
    }
  });
});
