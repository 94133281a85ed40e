/**
 * Takes every picture in docs/images, from real runs. It needs a build, Chromium and an engine.
 *
 *     screenshots.ts [--into FOLDER] [SCENE…]
 *
 * With a folder, more pictures go there instead, in both themes.
 */
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import type { Browser, Page } from '@playwright/test';
import { shippedPath } from '../core/installation.ts';
import { makeWritable } from '../core/vault/testing/sample.ts';
import { launchChromium, startInBrowser } from '../e2e/testing/shells.ts';
import { challenge } from './pictures/challenge.ts';
import { design } from './pictures/design.ts';
import { engagement } from './pictures/engagement.ts';
import { failedBuild, refusedProof, run } from './pictures/run.ts';
import type { Scene } from './pictures/scene.ts';

const SCENES: Record<string, Scene> = {
  design,
  run,
  challenge,
  failedBuild,
  refusedProof,
  engagement,
};
const DOCUMENTED = [
  ...['welcome', 'design', 'goals', 'run', 'build-failed', 'play', 'replay', 'replay-goal'],
  ...['review', 'engagements'],
];

const { values, positionals } = parseArgs({
  options: { into: { type: 'string' } },
  allowPositionals: true,
});
const folder = resolve(values.into ?? shippedPath('docs', 'images'));

async function shoot(page: Page, name: string): Promise<void> {
  if (!values.into && !DOCUMENTED.includes(name)) return;
  await page.mouse.move(30, 600);
  for (const theme of values.into ? (['light', 'dark'] as const) : (['dark'] as const)) {
    await page.emulateMedia({ colorScheme: theme });
    await page.locator(`html[data-theme=${theme}]`).waitFor();
    const path = join(folder, theme === 'dark' ? `${name}.png` : `${name}-light.png`);
    await page.screenshot({ path, animations: 'disabled' });
  }
}

async function play(browser: Browser, scratch: string, name: string): Promise<void> {
  const scene = SCENES[name];
  if (!scene)
    throw new Error(`There is no scene "${name}". Use: ${Object.keys(SCENES).join(', ')}.`);
  // One home, so that the example is built once.
  const home = join(scratch, 'home');
  const { page, close } = await startInBrowser(browser, { home, scale: values.into ? 1 : 1.5 });
  page.setDefaultTimeout(120_000);
  try {
    await page.emulateMedia({ colorScheme: 'dark' });
    await scene({ page, home, scratch, shoot: (picture) => shoot(page, picture) });
  } catch (error) {
    console.error(`The scene ${name} failed.`, error);
    process.exitCode = 1;
    await shoot(page, `${name}-stopped-here`);
  } finally {
    await close();
  }
}

await mkdir(folder, { recursive: true });
const scratch = await mkdtemp(join(tmpdir(), 'studio-'));
const browser = await launchChromium();
try {
  for (const name of positionals.length > 0 ? positionals : Object.keys(SCENES))
    await play(browser, scratch, name);
} finally {
  await browser.close();
  await rm(makeWritable(scratch), { recursive: true, force: true });
}
