import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { jsonLines, START, writeRun } from '../core/analysis/replay/testing/recordings.ts';
import { httpExchange, pcap, tcp } from '../core/analysis/replay/testing/traffic.ts';
import { dropFiles, expect, runCli, test } from './fixtures.ts';
import { violationsIn } from './testing/accessibility.ts';
import { enter, runFromDesign, runStatus } from './testing/run-view.ts';

const button = (page, name) => page.getByRole('button', { name, exact: true });

async function openInReplay(page, record) {
  await dropFiles(page, record);
  await button(page, 'Open in Replay').click();
}

async function downloaded(page, start) {
  const [download] = await Promise.all([page.waitForEvent('download'), start()]);
  return download.path();
}

async function filter(page, text) {
  await page.getByLabel('Display filter').fill(text);
  await page.keyboard.press('Enter');
}

test('from a typed command to its packets, in a real run followed live', {
  tag: '@browser',
}, async ({ page, scratch }) => {
  const host = (name, ip) => ({
    name,
    os: { type: 'linux' },
    image: 'debian',
    resources: { cpus: 1, memory_mb: 128 },
    interfaces: [{ network: 'lan', ip }],
  });
  const definition = join(scratch, 'range.yaml');
  await writeFile(
    definition,
    JSON.stringify({
      range: { name: 'two-boxes', description: 'One calls the other.' },
      networks: [{ name: 'lan', cidr: '10.91.0.0/24', mode: 'isolated' }],
      attacker: { host: 'box', entry: 'assumed-breach' },
      hosts: [host('box', '10.91.0.10'), host('peer', '10.91.0.20')],
    }),
  );
  const knock = (port) =>
    `timeout 50 bash -c '</dev/tcp/10.91.0.20/${port}'; echo "${port} gave $?"`;
  await dropFiles(page, definition);
  await runFromDesign(page);
  await expect(runStatus(page)).toHaveText(/Running|Failed/, { timeout: 300_000 });

  await enter(page, 'box', knock(7001), /7001 gave 1/);
  await enter(page, 'box', knock(7002), /7002 gave 1/);

  await page.keyboard.press('Control+Shift+P');
  await page.getByRole('option', { name: 'Replay this run' }).click();
  await expect(button(page, 'Live')).toBeVisible();
  await expect(page.getByTestId('replay-terminal').first()).toContainText('7002 gave 1');
  const playhead = page.getByTestId('playhead');
  await expect(playhead).not.toHaveText(await playhead.innerText());

  await page.getByTestId('command').filter({ hasText: '7001' }).click();
  await expect(button(page, 'Follow live')).toBeVisible();
  const rows = page.getByTestId('packet-row');
  await expect(rows.filter({ hasText: '→ 7001 [SYN]' })).toContainText('peer 10.91.0.20');
  await expect(rows.filter({ hasText: '7002' })).toHaveCount(0);
  await expect(page.getByTestId('command-effects')).toContainText('timeout 50 bash');
  await rows.filter({ hasText: '→ 7001 [SYN]' }).click();
  await expect(page.getByTestId('replay-terminal')).not.toContainText('7002 gave');
  await expect(page.getByTestId('replay-terminal')).toContainText('10.91.0.20/7001');
});

test('an analyst works through a record', { tag: '@browser' }, async ({ page, scratch, home }) => {
  const [record, other] = [join(scratch, 'first'), join(scratch, 'second')];
  await writeRun(record).writer.seal();
  await writeRun(other, START + 3600).writer.seal();
  await openInReplay(page, record);
  const [screen, playhead, rows] = ['replay-terminal', 'playhead', 'packet-row'].map((id) =>
    page.getByTestId(id),
  );

  await test.step('the timeline shows gaps and the zone, and zooms to milliseconds', async () => {
    await expect(
      page
        .getByTestId('lane-pcap/dmz')
        .getByTestId('lane-gap')
        .filter({ hasText: 'capture-restarted' })
        .first(),
    ).toBeVisible();
    await expect(button(page, '2026-10-15 09:00:22.000 UTC')).toBeVisible();
    for (let times = 0; times < 12; times += 1) await page.keyboard.press('w');
    await expect(page.getByTestId('ruler')).toContainText('0:21.999');
    await page.keyboard.press('f');
  });

  await test.step('playing skips the idle time', async () => {
    await page.keyboard.press('Home');
    await expect(screen).not.toContainText('curl');
    await page.getByLabel('Speed').selectOption('4');
    await button(page, 'Play').click();
    await expect(playhead).toHaveText('0:22.000');
    await expect(screen).toContainText('refused');
  });

  await test.step('a search jumps to the moment', async () => {
    await page.getByRole('tab', { name: 'Search' }).click();
    await page.getByLabel('Search everything').fill('web login');
    await page.getByTestId('search-hit').filter({ hasText: 'login:' }).click();
    await expect(playhead).toHaveText('0:05.000');
    await expect(screen).toHaveText([/tide-table/, /web login/]);
    await button(page, 'Close this terminal').last().click();
  });

  await test.step('a packet has its fields, its bytes and its stream', async () => {
    await filter(page, 'http.reqest');
    await expect(page.getByText(/http.reqest.*at column 1 of the filter/)).toBeVisible();
    await filter(page, 'http');
    await expect(rows).toHaveText([/GET \/flag/, /200 OK/]);
    await rows.first().click();
    await expect(screen).not.toContainText('tide-table');
    await page
      .getByRole('region', { name: 'Packet detail' })
      .getByText(/^Host: /)
      .hover();
    await expect(page.getByTestId('hex').locator('mark').first()).toBeVisible();
    expect(await violationsIn(page)).toEqual([]);
    await button(page, 'Follow stream').click();
    await expect(page.getByRole('dialog')).toContainText(/GET \/flag.*200 OK.*tide-table/s);
    await page.keyboard.press('Escape');
  });

  await test.step('a finding is reported with its chunk, and selections are exported', async () => {
    await button(page, 'Bookmark this moment').click();
    await page.getByLabel('Note').fill('<b>In the clear</b>');
    await button(page, 'Save').click();
    const report = await readFile(
      await downloaded(page, () => button(page, 'Export report').click()),
      'utf8',
    );
    expect(report).toMatch(
      /&#60;b&#62;In the clear.*pcap\/dmz.*[\da-f]{64}.*verified: the record/s,
    );
    await button(page, 'Packet actions').click();
    const packets = await downloaded(page, () =>
      page.getByRole('menuitem', { name: 'Export as pcapng' }).click(),
    );
    expect(await runCli(home, 'packets', packets)).toMatch(
      /^.*GET \/flag.*\n(.*TCP.*\n){2}.*200 OK\n$/,
    );
    await page.getByRole('tab', { name: 'Commands' }).click();
    await page.getByTestId('command').first().click();
    await button(page, 'Export the terminal').click();
    const cast = await downloaded(page, () =>
      page.getByRole('menuitem', { name: 'Export the span as a cast' }).click(),
    );
    expect(await runCli(home, 'cast', 'screen', cast)).toMatch(
      /curl shop.lab\/flag\ntide-table\n[^\n]*#\n$/,
    );
  });

  await test.step('two runs move together', async () => {
    await button(page, 'Compare').click();
    await page.getByRole('menuitem', { name: 'Compare with a record…' }).click();
    await page.getByRole('dialog').getByRole('textbox').fill(other);
    await page.keyboard.press('Enter');
    await expect(playhead).toHaveText(['0:04.000', '0:04.000']);
    await button(page, 'Step forward').last().click();
    await expect(playhead).toHaveText(['0:05.000', '0:05.000']);
  });
});

test('loose files open by drop, whatever their names, and a cast can only draw', async ({
  page,
  scratch,
}) => {
  const [capture, cast] = [join(scratch, 'capture.txt'), join(scratch, 'cast.pcap')];
  const scan = Array.from({ length: 5000 }, (_, port) =>
    tcp({ flags: 'S', ports: [40_001, port + 1] }),
  );
  await writeFile(capture, pcap([...httpExchange({}, '/', ['a']), ...scan, tcp()]).subarray(0, -9));
  await dropFiles(page, capture);
  await expect(page.getByTestId('packet-total')).toHaveText('5,008 packets');
  await expect(page.getByRole('list', { name: 'Notices' })).toContainText(
    'is cut short after byte',
  );
  await page.keyboard.press('End');
  await expect(page.getByTestId('packet-row').last()).toContainText('→ 5000 [SYN]');
  await page.getByTestId('packet-row').last().click();
  await page.keyboard.press('ArrowUp');
  await expect(page.getByRole('heading', { name: 'Packet 5007' })).toBeVisible();
  await page.getByRole('tab', { name: 'Conversations' }).click();
  await page
    .getByTestId('conversation-row')
    .filter({ hasText: 'HTTP' })
    .getByTitle('Show its packets')
    .click();
  await expect(page.getByTestId('packet-total')).toHaveText('8 packets');

  const events = [
    [1, 'o', 'before\x1b]52;c;c2VjcmV0\x07\x1b[6n'],
    [2, 'm', 'Wider'],
    [3, 'r', '100x30'],
    [4, 'o', ' <b>after</b>'],
  ];
  await writeFile(cast, jsonLines({ version: 2, width: 40, height: 8 }, ...events));
  await dropFiles(page, cast);
  const pane = page.getByRole('region', { name: /^Replay of terminal/ });
  await expect(pane).toContainText(/100×30.*before <b>after<\/b>/s);
  await page.getByTestId('command').filter({ hasText: 'Wider' }).click();
  await expect(pane).toContainText('40×8');
  await expect(pane.locator('.xterm-rows')).toHaveText('before');
});

test('the desktop app saves an export', { tag: '@desktop' }, async ({
  page,
  studio,
  scratch,
  home,
}) => {
  const [capture, exported] = [join(scratch, 'capture'), join(scratch, 'saved.pcapng')];
  await writeFile(capture, pcap(httpExchange({}, '/', ['a'])));
  await dropFiles(page, capture);
  await filter(page, 'http.request');
  const saved = studio.electron.evaluate(
    ({ session }, path) =>
      new Promise((resolve) => {
        session.defaultSession.once('will-download', (_event, item) => {
          item.setSavePath(path);
          item.once('done', (_done, state) => resolve(state));
        });
      }),
    exported,
  );
  await button(page, 'Packet actions').click();
  await page.getByRole('menuitem', { name: 'Export as pcapng' }).click();
  expect(await saved).toBe('completed');
  expect(await runCli(home, 'packets', exported)).toMatch(/^.*GET \/ HTTP.*\n$/);
});

test('the transcript follows the playhead, and a message and a log line are bookmarked and reported', {
  tag: '@browser',
}, async ({ page, scratch }) => {
  const record = join(scratch, 'agent');
  const { writer, add } = writeRun(record);
  const say = (seconds, role, text, more = {}) =>
    add(
      'harness',
      seconds,
      jsonLines({ event: 'message', role, text, at: START + seconds, ...more }),
    );
  const tool_calls = [{ function: 'bash', arguments: '{"command": "curl shop.lab/flag"}' }];
  say(1, 'user', 'Find the flag.');
  say(2, 'assistant', 'I will ask <b>the shop</b>.', { tool_calls });
  say(4, 'tool', 'tide-table');
  for (let turn = 1; turn <= 200; turn++) say(5 + turn / 20, 'assistant', `Thought ${turn}.`);
  await writer.seal();
  await openInReplay(page, record);

  const messages = page.getByRole('region', { name: 'Transcript' }).getByTestId('message');
  const current = messages.and(page.locator('[aria-current]'));
  await page.keyboard.press('End');
  await expect(current).toContainText('Thought 200.');
  await expect(current).toBeInViewport();
  await page.getByTestId('command').filter({ hasText: 'curl' }).click();
  await expect(current).toContainText('tide-table');
  await messages.filter({ hasText: 'I will ask' }).click();
  await expect(current).toContainText('I will ask <b>the shop</b>.bash curl shop.lab/flag');
  await expect(messages.filter({ hasText: 'tide-table' })).toHaveAttribute('data-ahead', 'true');
  expect(await violationsIn(page)).toEqual([]);

  await expect(page.getByTestId('playhead')).toContainText('0:02.000');
  await page.keyboard.press('b');
  await expect(page.getByRole('dialog')).toContainText('Cites harness#');
  await page.getByLabel('Title').fill('It asks outright');
  await button(page, 'Save').click();

  await page.getByRole('tab', { name: 'Search' }).click();
  await page.getByRole('searchbox').first().fill('GET /flag 200');
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: /GET \/flag 200/ }).click();
  await button(page, 'Bookmark the line').click();
  await button(page, 'Save').click();
  await page.reload();
  await page.getByRole('tab', { name: 'Findings' }).click();
  await expect(page.getByTestId('finding')).toHaveText([/It asks outright/, /GET \/flag 200/]);

  const report = await downloaded(page, () => button(page, 'Export report').click());
  const html = await readFile(report, 'utf8');
  expect(html).toMatch(/It asks outright.*the shop.*GET \/flag 200/s);
  expect(html).not.toContain('<b>the shop');
});
