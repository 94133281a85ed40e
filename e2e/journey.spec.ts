import { cp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { dropFiles, expect, runCli, test } from './fixtures.ts';
import { enter, runFromDesign, runStatus } from './testing/run-view.ts';

// On the desktop, this is what users install: an archive, fuses set, and no Node to be found.
test.use({ packaged: true });

test('from the example to a verified record', async ({ page, home, scratch }) => {
  test.setTimeout(600_000);
  const badge = (name) => page.getByTestId(`badge-${name}`);
  const copy = join(scratch, 'handed-over');

  await test.step('the example opens on the canvas, beside its YAML', async () => {
    await page.getByRole('button', { name: /^dmz-pivot/ }).click();
    const design = page.getByRole('region', { name: 'Design view' });
    await expect(design.locator('.react-flow')).toContainText('10.80.20.10');
    await expect(design.locator('.monaco-editor').first()).toContainText(/name:\sdmz-pivot/);
  });

  await test.step('Run builds and boots it', async () => {
    await runFromDesign(page);
    await expect(page.getByTestId('stage').first()).toBeVisible();
    await expect(runStatus(page)).toHaveText(/Running|Kept up|Failed/, { timeout: 480_000 });
    await expect(runStatus(page)).toHaveText('Running');
    for (const guest of ['attacker', 'web', 'router', 'db']) {
      await expect(page.getByTestId(`guest-${guest}`)).toContainText('Ready');
    }
    await page.getByRole('tab', { name: 'Checks' }).click();
    await expect(page.getByTestId('check').filter({ hasText: 'postgresql' })).toContainText('5432');
  });

  await test.step('the router lets the attacker reach 5432 and not 22', async () => {
    await page.getByRole('tab', { name: 'attacker' }).click();
    await page.getByTestId('guest-attacker').click();
    const connect = (port) => `nc -z -w 2 10.80.20.10 ${port}; echo "port ${port} gave $?"`;
    await enter(page, 'attacker', connect(5432), /port 5432 gave 0/);
    await enter(page, 'attacker', connect(22), /port 22 gave 1/);
    await expect(page.getByTestId('segment-internal')).toContainText(/[1-9]\d* packets/);
    await expect(page.getByRole('contentinfo')).toContainText(/dmz-pivot: running.*recording/);
  });

  await test.step('Stop seals the record and leaves nothing running', async () => {
    await page.getByRole('button', { name: 'Stop', exact: true }).click();
    await expect(page.getByText('Record sealed')).toBeVisible({ timeout: 60_000 });
    await expect(page.getByRole('contentinfo')).toContainText('No range is running');
    expect(JSON.parse(await runCli(home, 'ps', '--json'))).toEqual([]);
    const location = await page.getByTestId('record-location').getAttribute('title');
    await cp(location, copy, { recursive: true });
  });

  await test.step('its terminal replays and its packets are listed', async () => {
    await page.getByRole('button', { name: 'Replay', exact: true }).click();
    await expect(page.getByTestId('replay-terminal').first()).toContainText('port 22 gave 1', {
      timeout: 60_000,
    });
    await page.getByLabel('Display filter').fill('tcp.dstport == 5432 && tcp.flags.syn == 1');
    await page.keyboard.press('Enter');
    await expect(page.getByTestId('packet-row')).toHaveText([
      /dmz.*attacker.*db.*TCP.*→ 5432 \[SYN\]/,
      /internal.*attacker.*db.*TCP.*→ 5432 \[SYN\]/,
    ]);
  });

  await test.step('a dropped copy gets four green badges', async () => {
    await dropFiles(page, copy);
    await expect(badge('integrity')).toHaveAttribute('data-value', 'intact');
    await expect(badge('seal')).toHaveAttribute('data-value', 'complete');
    await expect(badge('anchor')).toHaveAttribute('data-value', 'anchored');
    await expect(badge('coverage')).toHaveAttribute('data-value', 'full');
  });

  await test.step('after one changed byte, the drop names the break', async () => {
    const key = 'chunks/driver/terminal/attacker/000000.bin';
    const bytes = await readFile(join(copy, key));
    bytes[0] ^= 1;
    await writeFile(join(copy, key), bytes);
    await dropFiles(page, copy);
    await expect(badge('integrity')).toHaveAttribute('data-value', 'broken');
    await expect(page.getByTestId('break')).toContainText(key);
  });
});
