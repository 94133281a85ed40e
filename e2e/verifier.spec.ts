/** The stand-alone page, opened from a file with the network off, against the command line. */
import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import AxeBuilder from '@axe-core/playwright';
import { type Browser, expect, type Page, test } from '@playwright/test';
import which from 'which';
import { writeLogs } from '../core/analysis/review/eval-log/testing/sample-log.ts';
import { builtPath, shippedPath } from '../core/base/installation.ts';
import { sha256 } from '../core/base/sha256.ts';
import { folderSink } from '../core/storage/folder/folder-sink.ts';
import { instant } from '../core/storage/record/clock.ts';
import { RecordWriter } from '../core/storage/record/writer.ts';
import {
  commandFor,
  problemKinds,
  readVectors,
  type Vector,
  vectorPath,
} from '../core/verify/testing/vectors.ts';
import { assessReceipt } from '../core/verify/words/assess.ts';
import { environment, launchChromium, runCli } from './testing/shells.ts';

const CORPUS = shippedPath('../shared/corpus/evidence');
const FIREFOX = which.sync('firefox-esr', { nothrow: true });
const vectors = readVectors();

let scratch: string;
let browser: Browser;
let page: Page;
const trouble: string[] = [];

async function open(on: Page): Promise<Page> {
  on.on('pageerror', (error) => trouble.push(error.message));
  on.on('console', (message) => message.type() === 'error' && trouble.push(message.text()));
  on.on('request', (request) => /^(file|blob):/.test(request.url()) || trouble.push(request.url()));
  await on.goto(pathToFileURL(join(scratch, 'verifier.html')).href);
  // What a reviewer would save, without a download for each case.
  await on.evaluate(() => {
    const make = URL.createObjectURL;
    URL.createObjectURL = (blob) => make(Object.assign(window, { saved: blob }).saved);
    HTMLAnchorElement.prototype.click = () => {};
  });
  return on;
}

test.beforeAll(async () => {
  scratch = mkdtempSync(join(tmpdir(), 'verifier-'));
  await runCli(scratch, 'verifier', '-o', join(scratch, 'verifier.html'));
  browser = await launchChromium();
  page = await open(await (await browser.newContext({ offline: true })).newPage());
});

test.afterEach(() => expect(trouble.splice(0)).toEqual([]));

test.afterAll(async () => {
  await browser?.close();
  rmSync(scratch, { recursive: true, force: true });
});

function byCommand(args: string[]) {
  return new Promise<Record<string, unknown>>((resolve) =>
    execFile(
      process.execPath,
      [builtPath('node', 'cli.cjs'), ...args],
      { env: environment(scratch), maxBuffer: 2 ** 26 },
      (_, stdout) => resolve(JSON.parse(stdout)),
    ),
  );
}

async function savedFrom(on: Page, button = 'save-json'): Promise<string> {
  await on.waitForSelector('body[data-state="done"]');
  return on.evaluate((id) => {
    document.getElementById(id).click();
    return window.saved.text();
  }, button);
}

async function byPage(on: Page, path: string, anchors = '', isConfirmed = true) {
  await on.evaluate(
    ([text, checked]) => {
      Object.assign(document.getElementById('anchors'), { value: text });
      Object.assign(document.getElementById('confirmed'), { checked });
      document.body.dataset.state = 'idle';
    },
    [anchors, isConfirmed],
  );
  await on.setInputFiles(statSync(path).isDirectory() ? '#folder' : '#files', path);
  return JSON.parse(await savedFrom(on));
}

function anchorsOf({ key, timestamp_root, seals = {}, head }: Vector, locate = vectorPath): string {
  const files = [key, timestamp_root].flatMap((name) =>
    name ? readFileSync(locate(name), 'utf8') : [],
  );
  return [...files, ...Object.entries(seals).map((pair) => pair.join('=')), head].join('\n');
}

const FIELDS = [
  'badges',
  'score',
  'mean',
  'containment',
  'containment_findings',
  'coverage',
  'problems',
  'withheld',
  'timestamp',
  'plan_timestamp',
  'findings',
];
const gist = (report) => Object.fromEntries(FIELDS.map((name) => [name, report?.[name] ?? null]));

/** Gives the page's result, and the kinds of its problems. */
async function expectAsCommand(on: Page, vector: Vector, locate = vectorPath) {
  const [command, shown] = await Promise.all([
    byCommand(commandFor(vector, locate)),
    byPage(on, locate(vector.path), anchorsOf(vector, locate)),
  ]);
  const { result, sentence } = command.signature ? assessReceipt(command) : command;
  expect({ result: shown.result, sentence: shown.sentence }, vector.path).toEqual({
    result,
    sentence,
  });
  expect(await on.locator('#report h2').first().textContent()).toContain(sentence);
  const [{ verdict, receipt, eval: whole }, other] = shown.results;
  const report = verdict ?? receipt ?? (whole && { ...whole, score: whole.mean });
  if (!other) expect(gist(report), vector.path).toEqual(gist(command));
  return { result, kinds: problemKinds(report) };
}

async function expectAsStated(on: Page, vector: Vector): Promise<void> {
  const { result, kinds } = await expectAsCommand(on, vector);
  expect(result, vector.path).toBe(vector.result);
  if (vector.problem) expect(kinds, vector.path).toContain(vector.problem);
}

/** Its chunks are too large to be hashed whole, and its archive too large to be unpacked in memory. */
async function expectLargeToVerify(on: Page): Promise<void> {
  const folder = mkdtempSync(join(scratch, 'large-'));
  const identity = { writer: 'host', leaseId: null, sampleId: null };
  const writer = new RecordWriter(folderSink(join(folder, 'run')), identity);
  for (const megabytes of [1, 35, 35, 20]) {
    writer.append('console', Buffer.alloc(megabytes * 2 ** 20 + 1, `${megabytes} MB\n`), instant());
    await writer.checkpoint();
  }
  const { digest } = await writer.seal();
  execFileSync('tar', ['-czf', 'run.tar.gz', 'run'], { cwd: folder });
  const { results } = await byPage(on, join(folder, 'run.tar.gz'), `host=${digest}`);
  expect(results[0].verdict.badges).toMatchObject({ integrity: 'intact', anchor: 'anchored' });
  expect(results[0].verdict.writers.host.streams.console.chunks).toBe(4);
}

test('large files verify, and nothing of them stays in the browser @browser @slow', async () => {
  await expectLargeToVerify(page);
  await expect.poll(() => page.evaluate(() => indexedDB.databases())).toEqual([]);
});

test('the vectors of timestamps and withholding get their stated results @browser', async () => {
  for (const vector of vectors.filter(({ path }) => /time|plan-late|withheld|passes/.test(path))) {
    const { result, results } = await byPage(page, vectorPath(vector.path), anchorsOf(vector));
    expect(result, vector.path).toBe(vector.result);
    if (vector.problem)
      expect(problemKinds(results[0].verdict ?? results[0].eval), vector.path).toContain(
        vector.problem,
      );
  }
});

test('every vector gets all that the command line says of it @browser @slow', async () => {
  for (const vector of vectors) await expectAsStated(page, vector);
});

test("every case in the corpus gets the command line's verdict @browser", async () => {
  test.skip(!existsSync(CORPUS), 'There is no corpus.');
  const { cases } = JSON.parse(readFileSync(join(CORPUS, 'EXPECTED.json'), 'utf8'));
  expect(Object.keys(cases).length).toBeGreaterThan(20);
  const locate = (path: string) =>
    path.endsWith('.pub') ? join(scratch, 'given.pub') : join(CORPUS, path);
  for (const { path, runs } of Object.values(cases)) {
    for (const { pub, expect_seal } of runs.filter(({ shallow }) => !shallow)) {
      if (pub) writeFileSync(locate(pub), readFileSync(join(CORPUS, pub)));
      await expectAsCommand(page, { path, key: pub, seals: expect_seal, result: '' }, locate);
    }
  }
});

test('a sample of the vectors, in Firefox @browser @slow', async () => {
  test.skip(!FIREFOX, "There is no firefox-esr, which is Debian's package of that name.");
  // Playwright cannot take this Firefox offline, so all that it sends goes to a proxy that hangs up.
  const proxy = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  const firefoxUserPrefs = {
    'network.proxy.type': 1,
    'network.proxy.socks': '127.0.0.1',
    'network.proxy.socks_port': proxy.address().port,
    'network.proxy.socks_remote_dns': true,
    'network.proxy.failover_direct': false,
  };
  // The release of Playwright that goes with it. Ours needs a later Firefox than Debian has.
  const { firefox } = await import('playwright-for-firefox-esr');
  const fox = await firefox.launch({
    channel: 'moz-firefox',
    executablePath: FIREFOX,
    firefoxUserPrefs,
  });
  try {
    const on = await open(await fox.newPage());
    for (const vector of vectors.filter(({ path }) =>
      /^(eval|vault)\/(passes|withheld|timestamp-forged|record)\.|record\/violated|receipt\/timestamp\./.test(
        path,
      ),
    ))
      await expectAsStated(on, vector);
    await expectLargeToVerify(on);
  } finally {
    await fox.close();
    proxy.close();
  }
});

test('archives, and what is wrong with them, are as on the command line @browser @slow', async () => {
  const at = (...parts: string[]) => join(scratch, 'archives', ...parts);
  cpSync(shippedPath('core/challenge/fixtures/played-v1'), at('x'.repeat(120), 'run'), {
    recursive: true,
  });
  const run = (command: string) =>
    execFileSync('sh', ['-c', command], { cwd: at(), stdio: 'pipe' });
  run(
    'tar -cf gnu.tar x* && tar --format=pax -czf pax.tgz x* && python3 -m zipfile -c run.zip x* && tar -cf nested.tar run.zip',
  );
  for (const path of ['gnu.tar', 'pax.tgz', 'run.zip', 'nested.tar'])
    expect((await expectAsCommand(page, { path, result: '' }, at)).result).toBe('unanchored');

  run(
    'ln -s /nowhere link && tar -cf link.tar link && tar -cf twice.tar run.zip && tar -rf twice.tar run.zip && tar -cPf escape.tar ../archives/run.zip',
  );
  run(
    'truncate -s 300M zeros && tar -czf bomb.tgz zeros && printf "7z\\274\\257\\047\\034" > other.7z',
  );
  for (const name of ['link.tar', 'twice.tar', 'escape.tar', 'bomb.tgz', 'other.7z']) {
    const { ok: _, ...error } = await byCommand(['evidence', 'verify', at(name), '--json']);
    const { result, results } = await byPage(page, at(name));
    expect({ result, ...results[0].failure }).toEqual({
      result: 'skipped',
      ...error,
      message: error.message.replace(at(name), name),
    });
  }
  run('head -c 3000 pax.tgz > cut.tgz');
  expect((await byPage(page, at('cut.tgz'))).results[0].failure.code).toBe('invalid-archive');
});

test("Inspect's log is held against its records @browser", async () => {
  const at = (...parts: string[]) => join(scratch, 'inspect', ...parts);
  const { log } = writeLogs(at('logs'));
  rmSync(at('logs', 'run.json'));
  const { result, sentence } = await byCommand(['evidence', 'verify', log, '--json']);
  expect(await byPage(page, at('logs'))).toMatchObject({ result, sentence });
});

test('an encrypted vault opens with its passphrase @browser @slow', async () => {
  const env = { ...environment(scratch), RANGE_STUDIO_PASSPHRASE: 'open sesame' };
  const args = ['vault', 'seal', shippedPath('core/challenge/fixtures/played-v1'), '--passphrase'];
  const vault = String(
    execFileSync(process.execPath, [builtPath('node', 'cli.cjs'), ...args], { env, stdio: 'pipe' }),
  ).trim();
  expect((await byPage(page, vault)).results[0].failure.code).toBe('archive-encrypted');
  await page.getByLabel('Passphrase or age identity').fill('open sesame');
  expect(JSON.parse(await savedFrom(page)).result).toBe('unanchored');
  await page.getByLabel('Passphrase or age identity').fill('');
});

test('a dropped folder is shown as text, and a key counts only once it is confirmed @browser', async () => {
  const folder = join(scratch, 'dropped');
  mkdirSync(folder);
  execFileSync('tar', [
    '-xzf',
    vectorPath('vault/record.tar.gz'),
    '-C',
    folder,
    '--strip-components=1',
  ]);
  const name = '<img src=x onerror=alert(1)>';
  writeFileSync(join(folder, name), '');
  await page.getByRole('textbox', { name: 'Check it against' }).fill('');
  const session = await page.context().newCDPSession(page);
  const drop = async (path: string) => {
    const data = { items: [], files: [path], dragOperationsMask: 1 };
    for (const type of ['dragEnter', 'dragOver', 'drop'] as const)
      await session.send('Input.dispatchDragEvent', { type, x: 300, y: 260, data });
  };
  await drop(folder);
  await expect(page.locator('#report h2')).toContainText('This vault is internally consistent');
  await expect(page.locator('#status')).toContainText('odd names');
  await page.setInputFiles('#folder', folder);
  await expect(page.getByRole('cell', { name })).toBeVisible();
  expect(await page.locator('#report img').count()).toBe(0);

  // Where the evidence was dropped, a key joins it and does not take its place.
  await drop(vectorPath('signer.pub'));
  await expect(page.locator('#report h2')).toContainText('the signer has not confirmed its key');
  await page.getByLabel('This reached me by another route').check();
  await expect(page.locator('#report h2')).toContainText(
    'unchanged since it was signed by the key you gave',
  );
  const html = join(scratch, 'report.html');
  await runCli(
    scratch,
    'evidence',
    'verify',
    folder,
    '--pub',
    vectorPath('signer.pub'),
    '--html',
    html,
  );
  const body = (report: string) => report.slice(report.indexOf('</small>'));
  expect(body(await savedFrom(page, 'save-html'))).toBe(body(readFileSync(html, 'utf8')));
  expect(
    (await new AxeBuilder({ page }).analyze()).violations.filter(
      ({ impact }) => impact === 'serious' || impact === 'critical',
    ),
  ).toEqual([]);
});

test('the page is under 1 MB, and another build gives the digest that is printed @browser', async () => {
  const { sha256: printed, bytes } = await byCommand([
    'verifier',
    '-o',
    join(scratch, 'again.html'),
    '--json',
  ]);
  expect(bytes).toBeLessThan(1_000_000);
  const env = { ...process.env, RANGE_STUDIO_DIST: join(scratch, 'dist') };
  execFileSync(process.execPath, [shippedPath('scripts/build.ts'), 'verifier'], {
    env,
    cwd: scratch,
  });
  expect(sha256(readFileSync(join(scratch, 'dist', 'verifier.html')))).toBe(printed);
});
