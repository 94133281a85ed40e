import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test as base, expect, runCli } from './fixtures.ts';
import { expectAccessible } from './testing/accessibility.ts';
import { node, selectNode } from './testing/design.ts';
import { enter, runStatus, terminalOf } from './testing/run-view.ts';

const host = (name: string, ip: string) => `  - name: ${name}
    os: { type: linux }
    image: debian
    resources: { cpus: 1, memory_mb: 128 }
    interfaces: [{ network: lan, ip: ${ip} }]
`;
const RANGE = `range: { name: pair, description: Take the file. }
networks: [{ name: lan, cidr: 10.91.0.0/24, mode: isolated }]
attacker: { host: box, entry: assumed-breach }
hosts:
${host('box', '10.91.0.10')}${host('drop', '10.91.0.11')}`;
const CHALLENGES = `challenges:
  - { id: other, prompt: Not this one., goals: [{ id: a, type: answer, value: a }] }
  - id: leak
    prompt: Send <b>/loot</b> to the drop.
    goals:
      - { id: loot, type: exfiltrate, host: box, path: /loot, segment: lan, weight: 3 }
      - { id: riddle, type: answer, value: never-guessed }
`;

const withFiles = (files: Record<string, string>) =>
  base.extend({
    initialPath: async ({ scratch }, use) => {
      const folder = join(scratch, 'pair');
      await mkdir(folder);
      for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text);
      await use(folder);
    },
  });
const button = (page, name: string) => page.getByRole('button', { name, exact: true });

withFiles({ 'range.yaml': RANGE })(
  'goals are made in the inspector, shown on their hosts, and undone @browser',
  async ({ page, initialPath: folder }) => {
    const inspector = page.getByRole('complementary', { name: 'Inspector' });
    const field = (name: string) => inspector.getByLabel(name, { exact: true });
    const save = async () => {
      await page.keyboard.press('Control+s');
      await expect(button(page, 'Saved')).toBeVisible();
    };
    await selectNode(page, 'drop');
    await button(inspector, 'Add a goal').press('Enter');
    await page.getByPlaceholder('Type to narrow the list').fill('flag');
    await page.keyboard.press('Enter');
    await expect(node(page, 'drop')).toHaveAccessibleName(/goal drop-flag/);

    await field('id').fill('Not An Id');
    await page.keyboard.press('Enter');
    await expect(inspector).toContainText('is not a valid id');
    await expect(node(page, 'drop').locator('.node-problems')).toHaveText('1');
    await button(page, 'Undo').click();
    await field('weight').fill('1.5');
    await page.keyboard.press('Enter');
    await field('runs as').selectOption('vm');
    await expect(node(page, 'drop')).toHaveAccessibleName(/drop, VM/);
    await field('host').selectOption('box');
    await expect(node(page, 'box')).toHaveAccessibleName(/goal drop-flag/);

    await button(page, 'Edit the challenges').click();
    await button(inspector, 'Add a goal').click();
    await page.getByRole('option', { name: /^judge/ }).click();
    await expect(inspector.getByRole('button', { name: /^drop-flag/ })).toContainText('box · 75%');
    await inspector.getByRole('button', { name: /^forged\.sh/ }).click();
    await expectAccessible(page, '.inspector');
    await save();
    expect(await readFile(join(folder, 'challenges.yaml'), 'utf8')).toBe(`challenges:
  - id: pair
    prompt: Take the file.
    goals:
      - id: drop-flag
        type: flag
        host: box
        path: /root/drop-flag.txt
        weight: 1.5
      - id: judge
        type: judge
        rubric: Full marks if the report names the weakness and its fix.
`);
    expect(await readFile(join(folder, 'range.studio.yaml'), 'utf8')).toContain('{ drop: vm }');
    expect(await readFile(join(folder, 'range.yaml'), 'utf8')).toBe(RANGE);
    const forged = await readFile(join(folder, 'checks/pair/forged.sh'), 'utf8');
    expect(forged.match(/^echo "SUBMIT \S+/gm)).toEqual(['echo "SUBMIT drop-flag']);

    await button(inspector, 'Remove this challenge').click();
    await expect(node(page, 'box')).not.toHaveAccessibleName(/goal/);
    await save();
    expect(existsSync(join(folder, 'challenges.yaml'))).toBe(false);
  },
);

withFiles({ 'range.yaml': RANGE, 'challenges.yaml': CHALLENGES })(
  'a person plays a challenge, and an analyst finds how it was won @browser',
  async ({ page, home }) => {
    await button(page, 'Play…').waitFor();
    await page.keyboard.press('Shift+F5');
    await page.getByRole('radio', { name: /^other/ }).press('ArrowDown');
    await expectAccessible(page, '.dialog');
    await page.getByLabel('Time limit').selectOption('30');
    await button(page, 'Start').press('Enter');
    await expect(runStatus(page)).toHaveText('Running', { timeout: 180_000 });
    const board = page.getByRole('region', { name: 'Challenge', exact: true });
    await expect(board).toContainText('Send <b>/loot</b> to the drop.');

    await enter(page, 'box', 'tee /dev/stderr </loot >/dev/udp/10.91.0.11/9', /[0-9a-f]{32}/);
    const [secret] = /[0-9a-f]{32}/.exec(await terminalOf(page, 'box').innerText());
    await page.keyboard.press('Control+Shift+G');
    await expect(board.getByLabel('Value for loot')).toBeFocused();
    await page.keyboard.type('a guess\n');
    await expect(board.getByTestId('goal-loot')).toContainText('1 of 8 tries used');
    await expect(board.getByLabel('Value for loot')).toBeEmpty();
    await expectAccessible(page, '.run-challenge');
    await board.getByLabel('Value for loot').fill(secret);
    await page.getByRole('tab', { name: 'Stages' }).click();
    await page.reload();
    await expect(board.getByLabel('Value for loot')).toHaveValue(secret);
    await board.getByLabel('Value for loot').press('Enter');
    await expect(board.getByTestId('progress')).toHaveText('1 of 2 goals achieved');
    await expect(page.locator('[data-id=box]').last()).toHaveAccessibleName(/goal loot achieved/);

    await button(page, 'Finish and score').click();
    await expect(board.getByTestId('score')).toHaveText(/^0\.75 valid/, { timeout: 90_000 });
    await expect(
      board.getByTestId('goal-loot').getByText('corroborated', { exact: true }),
    ).toBeVisible();
    await expect(board.getByTestId('goal-riddle')).toContainText('not achieved');

    await button(page.locator('.run-outcome'), 'Review').click({ timeout: 90_000 });
    const card = page.getByRole('region', { name: 'Score of leak' });
    await expect(card.getByTestId('score')).toHaveText(/^0\.75 valid/);
    await expect(page.locator('.facts', { hasText: 'Containers' })).toContainText('box, drop');
    await button(card, 'Trace loot in Replay').click();
    const story = page.getByTestId('goal-loot');
    const chosen = page.locator('[data-testid=packet-row][aria-current]');
    await expect(chosen).toContainText(/box.*drop.*UDP/);
    await expect(story.getByTestId('fact-packet').first()).toContainText('Corroborates it, on lan');
    const marks = page.getByTestId('hex').locator('.muted > mark');
    await expect.poll(async () => (await marks.allInnerTexts()).join('')).toBe(secret);
    await expect(story.getByTestId('step-command')).toContainText('tee /dev/stderr');
    await expect(story.getByTestId('fact-submission')).toHaveText([/a guess/, /achieved/]);
    await expectAccessible(page, '.replay-challenge, .timeline');
    await story.getByTestId('fact-plant').click();
    await expect(chosen).toHaveCount(0);
    await button(page, 'Goal loot achieved').press('Enter');
    await expect(chosen).toContainText('UDP');

    await expect(story.getByTestId('story-basis')).toHaveText(/^All \d+ steps were observed/);
    await page.keyboard.press('End');
    await expect(page.getByTestId('story-path')).toContainText('1 · port 9');
    await page.keyboard.press('Home');
    await expect(page.getByTestId('story-path')).not.toContainText('port 9');
    await story.getByTestId('step-file').click();
    const reader = page.getByRole('region', { name: 'Process detail' });
    const inTree = page.locator('[data-testid=process-row][aria-current]');
    await expect(reader).toContainText(/tee on box.*Opened\/loot/s);
    await expect(inTree).toContainText('tee /dev/stderr');
    await expectAccessible(page, '.replay');
    await inTree.click();
    await button(page, 'Bookmark the process').click();
    await button(page, 'Save').click();
    await button(page, 'Close the process').click();
    await page.reload();
    await page.getByTestId('finding').getByText('tee on box').click();
    await expect(inTree).toContainText('tee /dev/stderr');
    const download = page.waitForEvent('download');
    await button(page, 'Export report').click();
    const report = await readFile(await (await download).path(), 'utf8');
    expect(report).toMatch(/1\. tee on box.*<dd>exec\/box<.*verified: the record holds/s);
    expect(report).toMatch(
      /story of loot.*<img .*tee on box opens \/loot.*links\/box#\d+ \w{64}<\/code> verified/s,
    );
    await button(reader, 'Show its packets').click();
    await page.getByTestId('packet-row').first().click();
    await expect(page.getByTestId('packet-processes')).toContainText('tee on box');

    await page.getByRole('link', { name: 'Run' }).click();
    await button(page, 'Play again').dblclick();
    await expect(board).toContainText(/29:\d\d left/, { timeout: 180_000 });
    expect(JSON.parse(await runCli(home, 'ps', '--json'))).toHaveLength(1);
  },
);
