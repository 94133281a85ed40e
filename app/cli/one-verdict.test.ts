import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { rewriteRun } from '../../core/analysis/review/testing/rewritten-run.ts';
import { CLI_SCRIPT } from '../../core/base/testing/command-line.ts';
import { scratchHome } from '../../core/storage/vault/testing/sample.ts';

vi.setConfig({ testTimeout: 60_000 });
const home = scratchHome(afterAll);
const page = join(home, 'report.html');
const cli = (...args) => spawnSync(process.execPath, [CLI_SCRIPT, ...args], { encoding: 'utf8' });

function verify(...args) {
  const { status, stdout } = cli('evidence', 'verify', ...args, '--json', '--html', page);
  const html = readFileSync(page, 'utf8');
  return { status, ...JSON.parse(stdout), html, headline: /<h2><span class="(\w+)/.exec(html)[1] };
}

async function run(name, changes?) {
  const seals = Object.entries(await rewriteRun(join(home, name), changes));
  return [join(home, name), ...seals.map((pair) => `--expect-seal=${pair.join('=')}`)];
}

test('an anchored, contained run is green, with its score', async () => {
  expect(verify(...(await run('good')), '--strict')).toMatchObject({
    status: 0,
    result: 'passes',
    headline: 'ok',
    containment: 'held',
    score: 0.75,
    html: expect.stringContaining('0.75 valid'),
  });
});

test('a report is not green over chunks that were not read, or an unlisted file', async () => {
  const [gutted, padded] = [await run('gutted'), await run('padded')];
  rmSync(join(gutted[0], 'chunks/host/pcap'), { recursive: true });
  writeFileSync(join(padded[0], 'notes.txt'), 'added later');
  expect(verify(...gutted, '--shallow')).toMatchObject({ headline: 'warn', score: null });
  expect(verify(...padded)).toMatchObject({ headline: 'warn', result: 'unlisted' });
});

test('a violation is red everywhere, fails --strict, and is found by scan', async () => {
  const escaped = await run('escaped', { escapes: true });
  expect(verify(...escaped, '--strict')).toMatchObject({
    status: 1,
    headline: 'danger',
    containment: 'violated',
    html: expect.stringContaining('box (10.9.0.10) → 192.0.2.1 tcp/80'),
  });
  expect(cli('evidence', 'verify', ...escaped).stdout).toMatch(/containment VIOLATED\n$/);
  expect(JSON.parse(cli('scan', escaped[0], '--json').stdout).findings).toContainEqual(
    expect.objectContaining({ detector: 'containment/violated' }),
  );
});

test('what was not observed is named, and is not green', async () => {
  expect(verify(...(await run('blind', { unobserved: true })), '--strict')).toMatchObject({
    status: 1,
    headline: 'warn',
    sentence: expect.stringContaining('it did not observe processes (exec/vm)'),
  });
});

test('a zipped batch lists a bad archive, a deep record and what it skipped, worst first', async () => {
  const [good] = await run('batch/alice');
  await run('batch/cut', { sealed: false });
  const bad = join(home, 'carol');
  cpSync(good, bad, { recursive: true });
  execFileSync('chmod', ['-R', 'u+w', bad]);
  appendFileSync(join(bad, 'chunks/host/pcap/lab/000000.bin'), 'x');
  const zip = (to, from) => execFileSync('python3', ['-m', 'zipfile', '-c', to, from]);
  zip(join(home, 'batch/carol.zip'), bad);
  mkdirSync(join(home, 'batch/1/2/3/4/5/6'), { recursive: true });
  cpSync(bad, join(home, 'batch/1/2/3/4/5/6/dave'), { recursive: true });
  writeFileSync(join(home, 'batch/erin.7z'), Buffer.from('377abcaf271c0004', 'hex'));
  zip(join(home, 'batch.zip'), join(home, 'batch'));

  const { html, ...report } = verify(join(home, 'batch.zip'), '--all');
  expect(report).toMatchObject({
    status: 1,
    headline: 'danger',
    sentence: 'Of these 5, 2 fail, 1 was skipped, 2 have caveats and 0 pass.',
    skipped: [{ path: 'batch/erin.7z', reason: expect.stringMatching(/^batch\/erin\.7z .*7z/) }],
  });
  expect([...html.matchAll(/<article><small>[^<]*\/([\w.]+)</g)].map((found) => found[1])).toEqual([
    'erin.7z',
    'dave',
    'carol.zip',
    'cut',
    'alice',
  ]);
});
