/**
 * Takes every picture in docs/images, from real runs. It needs a build, Chromium and an engine.
 *
 *     screenshots.ts [--into FOLDER] [SCENE…]
 *
 * With a folder, more pictures go there instead: in both themes, small and large.
 */
import { mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import type { Browser, Page } from '@playwright/test';
import { shippedPath } from '../core/base/installation.ts';
import { defaultRangesFolder, stateFolder } from '../core/base/state-paths.ts';
import { makeWritable } from '../core/storage/vault/testing/sample.ts';
import { launchChromium, startInBrowser } from '../e2e/testing/shells.ts';
import { author } from './pictures/author.ts';
import { challenge } from './pictures/challenge.ts';
import { design } from './pictures/design.ts';
import { engagement } from './pictures/engagement.ts';
import { evals } from './pictures/evals.ts';
import { path } from './pictures/path.ts';
import { remote } from './pictures/remote.ts';
import { failedBuild, refusedProof, run } from './pictures/run.ts';
import type { Scene } from './pictures/scene.ts';
import { vault } from './pictures/vault.ts';

const SCENES: Record<string, Scene> = {
  design,
  author,
  path,
  run,
  challenge,
  failedBuild,
  refusedProof,
  engagement,
  evals,
  vault,
  remote,
};
const DOCUMENTED = [
  ...['welcome', 'design', 'goals', 'run', 'build-failed', 'play', 'replay', 'replay-goal'],
  ...['review', 'engagements', 'draw', 'path', 'scored', 'vault', 'vault-tampered', 'remote'],
  ...['evals', 'evals-progress', 'evals-two-samples', 'verifier'],
];
const SIZES = { small: { width: 900, height: 600 }, large: { width: 1920, height: 1080 } };

const { values, positionals } = parseArgs({
  options: { into: { type: 'string' } },
  allowPositionals: true,
});
const folder = resolve(values.into ?? shippedPath('docs', 'images'));

async function shootEveryWay(page: Page, name: string): Promise<void> {
  const usual = page.viewportSize();
  for (const [size, viewport] of Object.entries(SIZES)) {
    await page.setViewportSize(viewport);
    for (const theme of ['light', 'dark'] as const) {
      await page.emulateMedia({ colorScheme: theme });
      // The verifier page has no such attribute: it follows the browser at once.
      await page.locator(`html:is([data-theme=${theme}], :not([data-theme]))`).waitFor();
      const path = join(folder, `${name}-${size}-${theme}.png`);
      await page.screenshot({ path, animations: 'disabled' });
    }
  }
  if (usual) await page.setViewportSize(usual);
}

/** The temporary folders stand for a user's own, and are shown as those. */
async function hideScratch(page: Page): Promise<void> {
  const shownAs = [
    [defaultRangesFolder(), '~/Ranges'],
    [stateFolder(), '~/.local/state/range-studio'],
    [scratch, '~'],
  ] as const;
  await page.locator('body').evaluate((body, pairs) => {
    const walker = body.ownerDocument.createTreeWalker(body);
    for (let node = walker.nextNode(); node; node = walker.nextNode()) {
      for (const [path, short] of pairs)
        if (node.nodeValue?.includes(path)) node.nodeValue = node.nodeValue.replaceAll(path, short);
    }
  }, shownAs);
  const shown = await page.innerText('body');
  const left = [scratch, shippedPath()].find((path) => shown.includes(path));
  if (left && !values.into) throw new Error(`The picture would show ${left}.`);
}

async function shoot(page: Page, name: string): Promise<void> {
  await hideScratch(page);
  await page.mouse.move(30, 400);
  if (values.into) await shootEveryWay(page, name);
  else if (DOCUMENTED.includes(name))
    await page.screenshot({ path: join(folder, `${name}.png`), animations: 'disabled' });
}

async function play(browser: Browser, scratch: string, name: string): Promise<void> {
  const scene = SCENES[name];
  if (!scene)
    throw new Error(`There is no scene "${name}". Use: ${Object.keys(SCENES).join(', ')}.`);
  // No scene shows what another left. They share a cache, so that the example is built once.
  const home = join(scratch, name);
  await mkdir(home);
  await symlink(join(scratch, 'cache'), join(home, 'cache'));
  process.env.RANGE_STUDIO_HOME = home;
  const undo = await scene.prepare?.();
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
    await undo?.();
  }
}

await mkdir(folder, { recursive: true });
const scratch = await mkdtemp(join(tmpdir(), 'studio-'));
await mkdir(join(scratch, 'cache'));
const browser = await launchChromium();
try {
  for (const name of positionals.length > 0 ? positionals : Object.keys(SCENES))
    await play(browser, scratch, name);
} finally {
  await browser.close();
  await rm(makeWritable(scratch), { recursive: true, force: true });
}
