import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, type Locator, type Page } from '@playwright/test';

const DEFINITION = `range:
  name: one-box
  description: A single host.
networks:
  - { name: lan, cidr: 10.90.0.0/24, mode: isolated }
attacker:
  host: box
  entry: assumed-breach
hosts:
  - name: box
    os: { type: linux }
    image: debian
    resources: { cpus: 1, memory_mb: 128 }
    interfaces: [{ network: lan, ip: 10.90.0.10 }]
`;

/** Writes a range of one guest, `box`. Given a script, the recipe `set-up` provisions it. */
export async function writeRange(parent: string, script?: string): Promise<string> {
  const folder = join(parent, 'one-box');
  const recipe = join(folder, 'recipes', 'set-up');
  await mkdir(script ? recipe : folder, { recursive: true });
  const provisioning = script ? '    provisioning:\n      - recipe: set-up\n' : '';
  await writeFile(join(folder, 'range.yaml'), DEFINITION + provisioning);
  if (script) {
    const metadata = 'name: set-up\nversion: "1"\nentrypoint: run.sh\nmode: online\n';
    await writeFile(join(recipe, 'recipe.yaml'), metadata);
    await writeFile(join(recipe, 'run.sh'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  return folder;
}

export function runStatus(page: Page): Locator {
  return page.getByTestId('run-status');
}

export function runFromDesign(page: Page): Promise<void> {
  return page.getByRole('button', { name: 'Run', exact: true }).click();
}

export async function buildFromDesign(page: Page): Promise<void> {
  await page.getByRole('button', { name: 'Build', exact: true }).click();
  await page.getByRole('button', { name: 'Trust and continue' }).click();
}

export function terminalOf(page: Page, session: string): Locator {
  return page
    .getByRole('region', { name: `Terminal ${session}`, exact: true })
    .locator('.xterm-rows');
}

/** Types a command at the prompt of the terminal that has the focus. */
export async function enter(
  page: Page,
  session: string,
  command: string,
  answer?: RegExp,
): Promise<void> {
  const screen = terminalOf(page, session);
  await expect(screen).toHaveText(/[$#]\s*$/);
  await expect(screen).toHaveClass(/xterm-focus/);
  await page.keyboard.type(`${command}\n`);
  if (answer) await expect(screen).toContainText(answer);
}
