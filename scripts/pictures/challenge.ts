import { enter, runStatus } from '../../e2e/testing/run-view.ts';
import { button, expect, openExample, type Scene, takeSecret, trustIfAsked } from './scene.ts';

export const challenge: Scene = async (stage) => {
  const { page, shoot } = stage;
  await openExample(stage, 'dmz-pivot');
  await button(page, 'Play…').click();
  await page.getByLabel('Time limit').selectOption('30');
  await shoot('choose');
  await button(page, 'Start').click();
  await trustIfAsked(page);
  await expect(runStatus(page)).toHaveText(/Running|Failed|Kept up/);
  await enter(page, 'attacker', 'export PGPASSWORD=tide-table-47');
  const ssh = 'sshpass -p sunshine ssh -qo StrictHostKeyChecking=no webops@10.80.10.10';
  await takeSecret(page, 'web-login', `${ssh} 'cat flag.txt; echo'`);
  const read = "select pg_read_file('/srv/exports/master-card.txt')";
  await takeSecret(page, 'gift-cards', `psql -At -h 10.80.20.10 -U shop -c "${read}"`);
  await shoot('play');
  await button(page, 'Finish and score').click();
  await page.getByText('Record sealed').waitFor();
  await shoot('played');
  await button(page.locator('.run-outcome'), 'Review').click();
  await page.getByRole('region', { name: 'Score of pivot' }).waitFor();
  await shoot('review');
  await button(
    page.getByRole('region', { name: 'Score of pivot' }),
    'Trace gift-cards in Replay',
  ).click();
  await page.locator('[data-testid=packet-row][aria-current]').waitFor();
  await page.getByTestId('fact-packet').first().waitFor();
  await page.getByTestId('hex').locator('mark').first().waitFor();
  await shoot('replay-goal');
};
