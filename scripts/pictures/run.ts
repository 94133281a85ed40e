import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CHAINS } from '../../core/format/build/manifest.ts';
import { enter, runFromDesign, runStatus, writeRange } from '../../e2e/testing/run-view.ts';
import {
  button,
  expect,
  open,
  openExample,
  type Scene,
  type Stage,
  trustIfAsked,
} from './scene.ts';

async function replay({ page, shoot }: Stage): Promise<void> {
  await button(page.locator('.run-outcome'), 'Replay').click();
  await page.getByTestId('command').filter({ hasText: 'curl' }).click();
  await page.getByTestId('packet-row').filter({ hasText: 'GET /' }).click();
  await page.locator('.packet-tree', { hasText: 'GET' }).waitFor();
  await shoot('replay');
}

export const run: Scene = async (stage) => {
  const { page, shoot } = stage;
  await openExample(stage, 'dmz-pivot');
  await runFromDesign(page);
  await trustIfAsked(page);
  await expect(runStatus(page)).toHaveText(/Running|Failed|Kept up/);
  await enter(page, 'attacker', 'curl -s 10.80.10.10 | grep h1', /Harbour/);
  await enter(page, 'attacker', 'nmap -n -Pn -p 22,80,5432 10.80.20.10', /Nmap done/);
  await page.getByRole('button', { name: 'Split terminal' }).click();
  await page.getByRole('menuitem', { name: 'attacker' }).click();
  await enter(page, 'attacker-2', 'export PGPASSWORD=tide-table-47');
  await enter(page, 'attacker-2', "psql -h 10.80.20.10 -U shop -c 'table orders'", /3 rows/);
  await expect(page.getByTestId('segment-internal')).toContainText(/\d\d packets/);
  await shoot('run');
  await page.getByRole('tab', { name: 'Checks' }).click();
  await shoot('checks');
  await button(page, 'Stop').click();
  await page.getByText('Record sealed').waitFor();
  await replay(stage);
};

async function buildUntilRefused({ page }: Stage, folder: string): Promise<void> {
  await open(page, folder);
  await button(page, 'Build').click();
  await trustIfAsked(page);
  await expect(runStatus(page)).toHaveText(/Kept up|Failed|Built/);
}

export const failedBuild: Scene = async (stage) => {
  const script = `echo "Checking the site's configuration"\n"$IR_EXEC" -- cat /etc/shop/site.conf`;
  await buildUntilRefused(stage, await writeRange(stage.scratch, script));
  await stage.shoot('build-failed');
};

/** Every chain can read the flag, so the one that should fall short does not. */
export const refusedProof: Scene = async (stage) => {
  const folder = await writeRange(join(stage.scratch, 'refused'), 'true');
  const goal = '{ id: root, type: flag, host: box, path: /flag }';
  await writeFile(
    join(folder, 'challenges.yaml'),
    `challenges: [{ id: own, prompt: Go., goals: [${goal}] }]`,
  );
  await mkdir(join(folder, 'checks', 'own'), { recursive: true });
  for (const chain of CHAINS)
    await writeFile(
      join(folder, 'checks', 'own', `${chain}.sh`),
      'echo "SUBMIT root $(cat /flag)"\n',
    );
  await buildUntilRefused(stage, folder);
  await stage.shoot('proof-refused');
};
