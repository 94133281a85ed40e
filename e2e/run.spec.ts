import { once } from 'node:events';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { dropFiles, expect, runCli, test } from './fixtures.ts';
import { violationsIn } from './testing/accessibility.ts';
import { goToLine } from './testing/design.ts';
import {
  buildFromDesign,
  enter,
  runFromDesign,
  runStatus,
  terminalOf,
  writeRange,
} from './testing/run-view.ts';

const BOOT = { timeout: 180_000 };
const stage = (page, name) => page.locator(`[data-stage="${name}"][data-guest="box"]`);

async function sealOfOnlyRecord(home) {
  const [name] = await readdir(join(home, 'state', 'records'));
  const report = await runCli(
    home,
    'evidence',
    'verify',
    '--json',
    join(home, 'state', 'records', name),
  );
  return JSON.parse(report).badges.seal;
}

test('a build succeeds, and its log can be searched', { tag: '@browser' }, async ({
  page,
  scratch,
}) => {
  // The folder's name makes this a build that no earlier one can stand in for.
  await dropFiles(
    page,
    await writeRange(scratch, `# ${scratch}\necho planting\necho "<b>done</b>"`),
  );
  await buildFromDesign(page);
  await expect(page.getByText('Build succeeded')).toBeVisible(BOOT);
  await expect(stage(page, 'recipe')).toHaveAttribute('data-outcome', 'ok');
  await expect(stage(page, 'capture')).toContainText(/\d m?s/);
  const log = page.getByRole('log', { name: 'Logs' });
  await page.getByRole('combobox', { name: 'Source' }).selectOption('recipe');
  await expect(log).toContainText('planting');
  await page.getByRole('searchbox', { name: 'Search logs' }).fill('DONE');
  await expect(log).toContainText('<b>done</b>');
  await expect(log).not.toContainText('planting');

  await page.reload();
  await expect(stage(page, 'recipe')).toHaveAttribute('data-outcome', 'ok');
});

test('a failed build opens on its cause and offers a shell', { tag: '@browser' }, async ({
  page,
  scratch,
  home,
}) => {
  const script = '"$IR_EXEC" -- touch /srv/got-this-far\necho "no such package"\nexit 3';
  await dropFiles(page, await writeRange(scratch, script));
  await buildFromDesign(page);
  await expect(runStatus(page)).toHaveText('Kept up', BOOT);
  const failure = page.getByRole('alert').filter({ hasText: 'Failed at stage recipe on box' });
  await expect(failure).toContainText('no such package');
  await expect(stage(page, 'recipe')).toHaveAttribute('data-outcome', 'fail');

  expect(await violationsIn(page)).toEqual([]);

  await failure.getByRole('button', { name: 'Open a shell on box' }).click();
  await enter(page, 'box', 'ls /srv', /got-this-far/);

  await page.getByRole('button', { name: 'Edit', exact: true }).click();
  await page.reload();
  await page.getByRole('button', { name: 'Build', exact: true }).dblclick();
  const statuses = async () =>
    JSON.parse(await runCli(home, 'ps', '--all', '--json')).map(({ status }) => status);
  await expect.poll(statuses, BOOT).toEqual(['kept', 'failed']);
  await expect(runStatus(page)).toHaveText('Kept up');
  await page.getByRole('button', { name: 'Stop', exact: true }).click();
  await expect(runStatus(page)).toHaveText('Failed', BOOT);

  await failure.getByRole('button', { name: 'range.yaml:16' }).click();
  await expect(page.locator('.monaco-editor .active-line-number')).toHaveText('16');

  await goToLine(page, 2);
  await page.keyboard.type('-mended');
  await page.getByRole('link', { name: 'Run' }).click();
  await page.reload();
  await page.getByRole('button', { name: 'Build again' }).click();
  await expect(page.getByRole('heading', { name: 'one-box-mended' })).toBeVisible();
});

test('a build can be cancelled', { tag: '@browser' }, async ({ page, scratch, home }) => {
  await dropFiles(page, await writeRange(scratch, 'sleep 600'));
  await buildFromDesign(page);
  await expect(stage(page, 'recipe')).toHaveAttribute('data-outcome', 'running', BOOT);
  await page.getByRole('button', { name: 'Cancel' }).click();
  await expect(runStatus(page)).toHaveText('Cancelled', BOOT);
  expect(JSON.parse(await runCli(home, 'ps', '--json'))).toEqual([]);
});

test('a range started from the command line appears, and can be used @browser', async ({
  page,
  scratch,
  home,
}) => {
  const { project } = JSON.parse(await runCli(home, 'up', '--json', await writeRange(scratch)));
  try {
    await page.getByRole('button', { name: /one-box: running/ }).click();
    await page.locator('.react-flow__node', { hasText: 'box' }).last().click();
    await enter(page, 'box', 'echo left-$((6 * 7))', /left-42/);

    await page.getByRole('button', { name: 'Split terminal' }).click();
    await page.getByRole('menuitem', { name: 'box' }).click();
    await enter(page, 'box-2', 'echo right-$((6 * 7))', /right-42/);
    await page.reload();
    await expect(terminalOf(page, 'box')).toContainText('left-42');
    await expect(terminalOf(page, 'box')).toBeVisible();
    await page.getByRole('tab', { name: 'box | box-2' }).click();
    await enter(page, 'box-2', 'exit');
    await expect(terminalOf(page, 'box-2')).toBeHidden();

    await page.getByRole('button', { name: 'Restart box' }).click();
    await page.getByRole('button', { name: 'Restart', exact: true }).click();
    await expect(stage(page, 'restart')).toHaveAttribute('data-outcome', 'ok', BOOT);
  } finally {
    await runCli(home, 'down', project);
  }
  await expect(page.getByText('Record sealed')).toBeVisible();

  const saving = page.waitForEvent('download');
  await page.getByRole('button', { name: /^Save the binding/ }).click();
  const binding = await (await saving).path();
  const record = await page.getByTestId('record-location').getAttribute('title');
  const elsewhere = join(scratch, 'reviewer');
  const verdict = await runCli(
    elsewhere,
    'evidence',
    'verify',
    record,
    '--binding',
    binding,
    '--json',
  );
  expect(JSON.parse(verdict).badges.anchor).toBe('anchored');
});

test.describe('with a range up', () => {
  test.beforeEach(async ({ page, scratch }) => {
    await dropFiles(page, await writeRange(scratch));
    await runFromDesign(page);
    await expect(runStatus(page)).toHaveText('Running', BOOT);
    await enter(page, 'box', 'echo up-$((6 * 7))', /up-42/);
  });

  test('quitting asks, then seals it', { tag: '@desktop' }, async ({ page, studio, home }) => {
    // A native dialog is out of Playwright's reach, so its answer is given from inside.
    const quitAnswering = (button) =>
      studio.electron.evaluate(
        ({ app, dialog }, label) =>
          new Promise((asked) => {
            dialog.showMessageBox = async (_window, { message, buttons }) => {
              asked(message);
              return { response: buttons.indexOf(label) };
            };
            app.quit();
          }),
        button,
      );
    expect(await quitAnswering('Cancel')).toBe('one-box is still up.');
    await enter(page, 'box', 'echo still-$((6 * 7))', /still-42/);

    const exited = once(studio.process, 'exit');
    await quitAnswering('Stop, Seal and Quit');
    expect(await exited).toEqual([0, null]);
    expect(await sealOfOnlyRecord(home)).toBe('complete');
  });

  test('a terminal has the size of the window that types', { tag: '@browser' }, async ({
    page,
  }) => {
    const sizeIn = async (window, mark: string) => {
      await enter(window, 'box', `echo ${mark}=$(stty size)=`, new RegExp(`${mark}=\\d`));
      return new RegExp(`${mark}=([\\d ]+)=`).exec(await terminalOf(window, 'box').innerText())[1];
    };
    const first = await sizeIn(page, 'a');
    const second = await page.context().newPage();
    await second.setViewportSize({ width: 1000, height: 800 });
    await second.goto(page.url());
    await second.getByRole('link', { name: 'Run' }).click();
    await second.getByRole('tab', { name: 'box' }).click();
    expect(await sizeIn(second, 'b')).not.toBe(first);
    await second.close();
    expect(await sizeIn(page, 'c')).toBe(first);
  });

  test('a signal seals it', async ({ studio, home, expectedErrors }) => {
    expectedErrors.push(/WebSocket connection/);
    const exited = once(studio.process, 'exit');
    studio.process.kill('SIGINT');
    expect(await exited).toEqual([0, null]);
    expect(await sealOfOnlyRecord(home)).toBe('complete');
  });
});
