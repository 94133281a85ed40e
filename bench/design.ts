/** How quickly the Design view opens a large range and carries an edit across. Build first. */
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Browser, Page } from '@playwright/test';
import { largeRange, node } from '../e2e/testing/design.ts';
import { launchChromium, startInBrowser } from '../e2e/testing/shells.ts';
import { median } from './measure.ts';
import { PAINTED_AT } from './painted.ts';

const SIZES = [250, 2500] as const;
const OPENINGS = 3;
const EDITS = 7;
const TARGETS_MS = { 'first picture': 1500, 'text to canvas': 100, 'canvas to text': 100 };

type Figures = Record<keyof typeof TARGETS_MS, number>;

/** From the key going down to the frame that shows its effect. */
async function timeKey(page: Page, key: string, selector: string, text: string): Promise<number> {
  await page.evaluate(
    'new Promise((resolve) => setTimeout(() => requestIdleCallback(resolve), 500))',
  );
  await page.evaluate(`void addEventListener('keydown', ({ timeStamp }) => {
    window.took = (${PAINTED_AT})(${JSON.stringify(selector)}, ${JSON.stringify(text)}).then((at) => at - timeStamp);
  }, { once: true, capture: true })`);
  await page.keyboard.press(key);
  return page.evaluate<number>('window.took');
}

async function timeEdits(page: Page): Promise<Omit<Figures, 'first picture'>> {
  await page.locator('.view-line').first().waitFor();
  await page.keyboard.press('Control+p');
  await page.keyboard.type('host-100\n');
  const renames: number[] = [];
  for (let edit = 0, name = 'host-100'; edit < EDITS; name = `renamed-${edit++}`) {
    await node(page, name).dblclick();
    await page.keyboard.insertText(`renamed-${edit}`);
    renames.push(await timeKey(page, 'Enter', '.view-lines', `renamed-${edit}`));
  }
  await page.locator('.view-line', { hasText: 'renamed' }).click();
  for (const key of ['ArrowDown', 'ArrowDown', 'End']) await page.keyboard.press(key);
  const keys: number[] = [];
  for (let edit = 1; edit <= EDITS; edit++) {
    keys.push(await timeKey(page, '1', '.canvas .selected', `debian${'1'.repeat(edit)}`));
  }
  return { 'text to canvas': median(keys), 'canvas to text': median(renames) };
}

async function measure(browser: Browser, guests: number): Promise<Figures> {
  const folder = await mkdtemp(join(tmpdir(), 'bench-design-'));
  await writeFile(join(folder, 'range.yaml'), largeRange(guests));
  const openings: number[] = [];
  const firstPicture = `window.firstPicture = (${PAINTED_AT})('[data-ready=true] .shape-segment', 'net-')`;
  const onPage = async (page: Page): Promise<void> => void (await page.addInitScript(firstPicture));
  try {
    for (;;) {
      // Each opening is a new server and an empty cache, timed from the request for the page.
      const { page, close } = await startInBrowser(browser, {
        home: join(folder, 'home'),
        path: folder,
        onPage,
      });
      try {
        openings.push(await page.evaluate<number>('window.firstPicture'));
        if (openings.length === OPENINGS)
          return { 'first picture': median(openings), ...(await timeEdits(page)) };
      } finally {
        await close();
      }
    }
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

const browser = await launchChromium();
try {
  const small = await measure(browser, SIZES[0]);
  const large = await measure(browser, SIZES[1]);
  const rows = (Object.keys(TARGETS_MS) as (keyof Figures)[]).map((name) => ({
    measure: name,
    'target, ms': TARGETS_MS[name],
    [`${SIZES[0]} guests, ms`]: Math.round(small[name]),
    [`${SIZES[1]} guests, ms`]: Math.round(large[name]),
    ratio: +(large[name] / small[name]).toFixed(1),
    met: small[name] <= TARGETS_MS[name] && large[name] <= 10 * small[name],
  }));
  console.table(rows);
  if (rows.some(({ met }) => !met)) process.exitCode = 1;
} finally {
  await browser.close();
}
