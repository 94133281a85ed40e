/** How soon the Evals view shows a large eval, and in how much memory. Build first. Linux only. */
import { readdirSync, readFileSync } from 'node:fs';
import type { Browser } from '@playwright/test';
import { makeScratch } from '../core/base/scratch.ts';
import { writeStoredEval } from '../core/eval/testing/stored-eval.ts';
import { launchChromium, NO_GPU, startInBrowser } from '../e2e/testing/shells.ts';
import { residentBytes, settleDisk } from './measure.ts';
import { PAINTED_AT } from './painted.ts';
import { recordSize } from './played-record.ts';

const SIZES = { usual: 1000, tenfold: 10_000 };
const EPOCHS = 5;
const TARGETS = { gridMs: 2000, megabytes: 500 };
const SAMPLING_MS = 100;
const PATIENCE_MS_A_RECORD = 500;
const VERDICT = '[data-testid=verdict][data-standing]';

/** Runs in the page. It looks seldom, since a look at each frame would take a core from the readers. */
const SEEN_AT = `(selector) => new Promise(function look(resolve) {
  if (document.querySelector(selector)) resolve(performance.now());
  else setTimeout(look, 50, resolve);
})`;

/** A process and those that it started. Pages that they share are counted for each. */
function familyBytes(pid: number): number {
  try {
    const children = readdirSync(`/proc/${pid}/task`).flatMap(
      (task) => readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').match(/\d+/g) ?? [],
    );
    const own = residentBytes(pid, 'VmRSS') || 0;
    return children.reduce((sum, child) => sum + familyBytes(Number(child)), own);
  } catch {
    // It has just ended.
    return 0;
  }
}

interface Opening {
  'grid, ms': number;
  'first verdicts, ms': number;
  'all verdicts, s': number;
  'server and readers, MB': number;
  "page's heap, MB": number;
}

/** In a new server, from the click on Evals, which opens the newest eval. */
async function timeOpening(browser: Browser, home: string, count: number): Promise<Opening> {
  const { page, process: server, close } = await startInBrowser(browser, { home });
  let peak = 0;
  const sampling = setInterval(() => {
    peak = Math.max(peak, familyBytes(server.pid as number));
  }, SAMPLING_MS);
  try {
    const link = page.getByRole('link', { name: 'Evals' });
    await link.waitFor();
    await page.evaluate(`void addEventListener('click', ({ timeStamp }) => {
      const since = (at) => at - timeStamp;
      window.times = Promise.all([
        (${PAINTED_AT})('[role=grid] [data-line=row]', 'task-').then(since),
        (${SEEN_AT})('progress[aria-label="Records checked"]:not([value="0"]), ${VERDICT}').then(since),
        (${SEEN_AT})('${VERDICT}').then(since),
      ]);
    }, { once: true, capture: true })`);
    await link.click();
    const timing = page.evaluate<[number, number, number]>('window.times');
    await page.locator(VERDICT).waitFor({ timeout: count * PATIENCE_MS_A_RECORD });
    const [gridMs, firstMs, allMs] = await timing;
    const sentence = await page.locator(VERDICT).innerText();
    if (
      !sentence.startsWith(
        `All ${count.toLocaleString('en')} planned samples are here and unchanged`,
      )
    )
      throw new Error(`The eval did not pass: ${sentence}`);
    const session = await page.context().newCDPSession(page);
    await session.send('HeapProfiler.collectGarbage');
    const { usedSize } = await session.send('Runtime.getHeapUsage');
    return {
      'grid, ms': Math.round(gridMs),
      'first verdicts, ms': Math.round(firstMs),
      'all verdicts, s': Math.round(allMs / 100) / 10,
      'server and readers, MB': Math.round(peak / 1e6),
      "page's heap, MB": Math.round(usedSize / 1e6),
    };
  } finally {
    clearInterval(sampling);
    await close();
  }
}

const asked = Object.entries(SIZES).filter(([name]) => process.argv.includes(name));
const browser = await launchChromium(NO_GPU);
try {
  const rows = [];
  const limits = new Map<string, typeof TARGETS>();
  for (const [, count] of asked.length > 0 ? asked : Object.entries(SIZES)) {
    const home = makeScratch();
    process.env.RANGE_STUDIO_HOME = home;
    const samples = Array.from({ length: count / EPOCHS }, (_, at) => `task-${at}`);
    const { records } = await writeStoredEval({ samples, epochs: EPOCHS });
    console.log(`${count.toLocaleString('en')} records, ${recordSize(records[0] ?? '')}.`);
    settleDisk();
    for (const verdicts of ['worked out', 'remembered']) {
      const opening = await timeOpening(browser, home, count);
      const megabytes = opening['server and readers, MB'] + opening["page's heap, MB"];
      const [limit, scale] = [limits.get(verdicts) ?? TARGETS, count / SIZES.usual];
      const met =
        megabytes < scale * limit.megabytes && opening['grid, ms'] <= scale * limit.gridMs;
      // The larger eval's memory is held against what the smaller one took.
      limits.set(verdicts, { ...TARGETS, megabytes });
      rows.push({ samples: count, verdicts, ...opening, met });
    }
  }
  console.table(rows);
  if (rows.some(({ met }) => !met)) process.exitCode = 1;
} finally {
  await browser.close();
}
