import { connectEngine } from '../core/runtime/docker/engine/connect.ts';
import { hasSshd, startSshd } from '../core/runtime/remote/testing/sshd.ts';
import { dropFiles, expect, runCli, test } from './fixtures.ts';
import { violationsIn } from './testing/accessibility.ts';
import { runFromDesign, runStatus, writeRange } from './testing/run-view.ts';
import { startInBrowser } from './testing/shells.ts';

const SLOW = { timeout: 90_000 };
const environment = { ...process.env };
let sshd: Awaited<ReturnType<typeof startSshd>>;

test.skip(!hasSshd, 'It needs openssh-server.');
test.beforeAll(async () => {
  sshd = await startSshd((await connectEngine()).address.replace('unix://', ''));
  Object.assign(process.env, sshd.env, { DOCKER_CONFIG: sshd.path('docker') });
});
test.afterAll(async () => {
  process.env = environment;
  await sshd?.stop();
});

test('a machine is added from the status bar, and its run outlasts the connection and the studio @browser', async ({
  page,
  studio,
  launcher,
  scratch,
  home,
}) => {
  const engine = page.locator('[data-engine]');
  const chooser = page.getByRole('dialog', { name: 'Where ranges run' });
  await engine.click();
  await chooser.getByLabel('Add a Linux machine').fill(sshd.address);
  await page.keyboard.press('Enter');
  await expect(chooser.getByRole('alert')).toContainText(sshd.fingerprint, SLOW);
  expect(await violationsIn(page, '[role=dialog]')).toEqual([]);
  await chooser.getByRole('button', { name: 'Trust and connect' }).click();
  await expect(chooser.locator('[aria-current]')).toContainText(sshd.address, SLOW);
  await page.keyboard.press('Escape');
  await expect(engine).toHaveText(/^Docker .* on lab$/);

  await dropFiles(page, await writeRange(scratch));
  await runFromDesign(page);
  await expect(runStatus(page)).toHaveText(/Running/, SLOW);
  sshd.relay.become('down');
  await expect(engine).toHaveText('Connection to lab lost', SLOW);
  const interruption = page.getByText('The run goes on there');
  await expect(interruption).toBeVisible(SLOW);

  sshd.relay.become('up');
  await expect(engine).toHaveAttribute('data-engine', 'ready', SLOW);
  await expect(interruption).toBeHidden(SLOW);
  await expect(runStatus(page)).toHaveText(/Running/);

  await studio.close();
  const again = await startInBrowser(launcher.browser, { home });
  try {
    await again.page.getByRole('link', { name: 'Run' }).click();
    await expect(runStatus(again.page)).toHaveText(/Running/, SLOW);
    await again.page.getByRole('button', { name: 'Stop', exact: true }).click();
    await expect(runStatus(again.page)).toHaveText('Finished', SLOW);
    await expect.poll(() => runCli(home, 'ps', '--json').then(JSON.parse), SLOW).toEqual([]);
  } finally {
    await again.close();
  }
  const [{ evidence }] = JSON.parse(await runCli(home, 'ps', '--all', '--json'));
  const report = JSON.parse(await runCli(home, 'evidence', 'verify', evidence, '--json'));
  expect(report.badges).toMatchObject({ integrity: 'intact', seal: 'complete', coverage: 'full' });
});
