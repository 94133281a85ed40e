import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { type Locator, type Page, expect as quickExpect } from '@playwright/test';
import { shippedPath } from '../../core/base/installation.ts';
import { enter, terminalOf } from '../../e2e/testing/run-view.ts';

export interface Stage {
  page: Page;
  home: string;
  scratch: string;
  shoot(name: string): Promise<void>;
}

export interface Scene {
  (stage: Stage): Promise<void>;
  /** Runs before the studio starts, and returns what undoes it. */
  prepare?(): Promise<() => Promise<void>>;
}

/** Long enough for a first build. */
export const expect = quickExpect.configure({ timeout: 900_000 });

export function button(within: Page | Locator, name: string): Locator {
  return within.getByRole('button', { name, exact: true });
}

export async function open(page: Page, path: string): Promise<void> {
  await page.getByRole('button', { name: 'Open…' }).first().click();
  await page.getByRole('button', { name: 'Parent folder' }).waitFor();
  await page.getByRole('textbox', { name: 'Path' }).fill(path);
  await page.keyboard.press('Enter');
}

/** A copy, so that no picture shows where this checkout is. */
export async function openExample({ page, scratch }: Stage, name: string): Promise<void> {
  await cp(shippedPath('examples', name), join(scratch, name), { recursive: true });
  await open(page, join(scratch, name));
  await page.locator('.yaml-editor .view-line').first().waitFor();
}

/** Waits for a run to start, trusting its folder if that is asked. */
export async function trustIfAsked(page: Page): Promise<void> {
  const trust = button(page, 'Trust and continue');
  await trust.or(page.getByTestId('run-status')).filter({ visible: true }).first().waitFor();
  if (await trust.isVisible()) await trust.click();
}

/** Types a command that prints a secret, and submits that. */
export async function takeSecret(page: Page, goal: string, command: string): Promise<void> {
  const screen = terminalOf(page, 'attacker');
  const lastSecret = async (): Promise<string | undefined> =>
    (await screen.innerText()).match(/[0-9a-f]{32}/g)?.at(-1);
  const before = await lastSecret();
  await screen.click({ force: true });
  await enter(page, 'attacker', command);
  await expect.poll(lastSecret, { timeout: 90_000 }).not.toBe(before);
  await page.getByLabel(`Value for ${goal}`).fill((await lastSecret()) ?? '');
  await page.keyboard.press('Enter');
  await page.getByLabel(`Value for ${goal}`).waitFor({ state: 'detached' });
}
