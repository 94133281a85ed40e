import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { claimApproval } from '../core/engagement/approvals.ts';
import { loadEngagement } from '../core/engagement/load.ts';
import { defineEngagement } from '../core/engagement/store.ts';
import { generateKey } from '../core/storage/keys/key-store.ts';
import { makeWritable, sampleEngagement } from '../core/storage/vault/testing/sample.ts';
import { expect, test } from './fixtures.ts';
import { expectAccessible } from './testing/accessibility.ts';
import { terminate } from './testing/shells.ts';

const BOOT = { timeout: 90_000 };
const button = (within, name: string) => within.getByRole('button', { name, exact: true });
const journalOf = (page) => page.getByRole('table', { name: 'Journal' });
const engage = (page) => page.getByRole('link', { name: 'Engage' }).click();

async function defineJob(scratch: string, home: string, prefixes: string[]) {
  process.env.RANGE_STUDIO_HOME = home;
  mkdirSync(join(scratch, 'profiles'));
  const files = {
    'profiles/tiny.json': { image: 'tools', ports: [80], resources: { cpus: 1, memory_mb: 64 } },
    'job.json': {
      id: 'job',
      label: 'A job',
      operator: 'us',
      authorization: 'ticket 7',
      ranges: prefixes.map((prefix) => ({ profile: 'tiny', count: 1, prefix })),
      links: prefixes.slice(1).map((to) => ({ from: prefixes[0], to, ports: [80] })),
    },
  };
  for (const [name, value] of Object.entries(files))
    writeFileSync(join(scratch, name), JSON.stringify(value));
  return defineEngagement(await loadEngagement(join(scratch, 'job.json')));
}

async function takeNext(page, name: string) {
  const next = page.locator('[aria-current=step]').getByRole('button');
  await expect(next).toHaveText(name, BOOT);
  await next.dblclick(BOOT);
}

async function runCommand(page, command: string) {
  await page.getByLabel('Command', { exact: true }).fill(command);
  await page.keyboard.press('Enter');
  await expect(journalOf(page).getByRole('row', { name: command })).toContainText('exit 0');
}

test('one click decides one request, a grant is withdrawn, and damage shows @browser', async ({
  page,
  home,
}) => {
  process.env.RANGE_STUDIO_HOME = home;
  const { journal } = await sampleEngagement();
  for (const command of ['rm -rf /srv', 'rm -rf /etc', 'rm -rf /opt'])
    await claimApproval(journal, 'shop-attacker', command);
  await engage(page);
  await expect(page.getByText('shop-attacker → shop-target:3000')).toBeVisible();
  const request = (text: string) => page.getByTestId('request').filter({ hasText: text });
  await page.getByLabel('Your name').fill('the lead');

  // The second half of a double click comes once the next request is under the pointer.
  await button(request('/srv'), 'Approve once').click();
  await expect(request('/srv')).toHaveCount(0);
  await expect(button(request('/etc'), 'Approve once')).toBeEnabled();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });

  await expectAccessible(page);
  await button(request('/opt'), 'Deny').click();
  await expect(request('/opt')).toHaveCount(0);
  await button(page.getByTestId('grant').filter({ hasText: '/srv' }), 'Withdraw').click();
  await expect(journalOf(page).getByRole('row', { name: 'withdrawn' })).toContainText('/srv');
  expect((await journal.entries()).slice(9).map(({ data }) => data)).toMatchObject([
    { state: 'granted', command: 'rm -rf /srv', by: 'the lead', via: 'studio' },
    { state: 'denied', command: 'rm -rf /opt', by: 'the lead', via: 'studio' },
    { state: 'withdrawn', command: 'rm -rf /srv', by: 'the lead', via: 'studio' },
  ]);

  const file = join(journal.folder, 'journal.jsonl');
  writeFileSync(file, readFileSync(file, 'utf8').replace('"state":"consumed"}', ''));
  await expect(page.getByRole('alert')).toContainText('The journal is damaged at line 5');
  await expect(page.locator('#entry-5')).toContainText('unreadable');
  await expect(button(page, 'Seal…')).toBeDisabled();
});

test('Engage names and does each step, from provisioning to the vault @browser', async ({
  page,
  scratch,
  home,
}) => {
  const { journal } = await defineJob(scratch, home, ['mine', 'target']);
  await generateKey('ours', 'open sesame');
  await engage(page);
  await takeNext(page, 'Provision');
  await takeNext(page, 'Start');
  await page.reload();
  await takeNext(page, 'Connect');
  await takeNext(page, 'Work');
  await runCommand(page, 'mkdir evidence; echo found | tee evidence/note.txt');
  await expect(page.locator('.engagement-command pre')).toHaveText(/note.txt\sfound$/);
  await takeNext(page, 'Collect');
  await expect(journalOf(page).getByRole('row', { name: '6 B' })).toContainText('note.txt');

  await button(page, 'Tear down').click();
  await button(page, 'Collect and tear down').click();
  await expect(journalOf(page)).toContainText('collected first', BOOT);
  await button(page, 'Seal…').click();
  await page.getByLabel('Its password').fill('open sesame');
  await page.keyboard.press('Enter');
  await button(page, 'Done').click();
  await takeNext(page, 'Open the vault');
  await expect(page.getByTestId('badge-integrity')).toHaveAttribute('data-value', 'intact');
  makeWritable(home);
  const events = (await journal.entries()).flatMap(({ data }) => data.event ?? []);
  expect(events.filter((event) => event !== 'collect').join(' ')).toBe(
    'provision start start connect exec_start disconnect stop stop teardown seal',
  );
});

test('a clone is collected when the studio ends, and Run offers no copy of it @browser', async ({
  studio,
  scratch,
  home,
}) => {
  const { page } = studio;
  const { journal } = await defineJob(scratch, home, ['mine']);
  await engage(page);
  await takeNext(page, 'Provision');
  await takeNext(page, 'Start');
  await takeNext(page, 'Work');
  await runCommand(page, 'mkdir evidence; echo found >evidence/note.txt');
  await page.getByRole('link', { name: /^Run/ }).click();
  await expect(button(page, 'Collect and stop')).toBeVisible();
  await button(page, 'Show in Engage').click();
  await expect(journalOf(page)).toBeVisible();

  await page.close();
  await terminate(studio.process);
  expect((await journal.entries()).slice(-3).map(({ data }) => data)).toMatchObject([
    { path: 'note.txt' },
    { event: 'collect' },
    { event: 'stop', collected: true },
  ]);
});
