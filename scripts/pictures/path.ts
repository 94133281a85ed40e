import { drawLine } from '../../e2e/testing/design.ts';
import { runStatus } from '../../e2e/testing/run-view.ts';
import { button, expect, type Scene, trustIfAsked } from './scene.ts';

export const path: Scene = async ({ page, shoot }) => {
  const draw = async (from: string, step: string, to: string): Promise<void> => {
    await drawLine(page, from, to);
    await page.getByRole('option', { name: new RegExp(`^${step}`) }).click();
    await page.getByRole('listitem').filter({ hasText: step }).waitFor();
  };
  await button(page, 'New range').click();
  await page.getByRole('button', { name: /Two segments/ }).click();
  await button(page, 'Create range').click();
  await page.locator('.yaml-editor .view-line').first().waitFor();
  await draw('attacker', 'guessable-login', 'web');
  await draw('web', 'shell-history', 'web');
  await draw('web', 'reused-password', 'db');
  await button(page, 'Build').click();
  await trustIfAsked(page);
  await expect(runStatus(page)).toHaveText('Built');
  await button(page, 'Edit').click();
  await page.getByText('3 passed').last().waitFor();
  await shoot('path');
};
