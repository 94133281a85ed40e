import { selectNode } from '../../e2e/testing/design.ts';
import { button, openExample, type Scene } from './scene.ts';

export const design: Scene = async (stage) => {
  const { page, shoot } = stage;
  await page.getByRole('button', { name: /^dmz-pivot/ }).waitFor();
  await shoot('welcome');
  await openExample(stage, 'dmz-pivot');
  await selectNode(page, 'web');
  await button(page, 'Reach').click();
  // The text is coloured a moment after it is shown.
  await page.locator('.yaml-editor .view-line span > span:not(.mtk1)').nth(40).waitFor();
  await shoot('design');
  await button(page, 'Reach').click();
  await button(page, 'Edit the challenges').click();
  await page
    .locator('.goal-item')
    .getByRole('button', { name: /^gift-cards/ })
    .click();
  await page.locator('.yaml-editor').getByText('token_path').waitFor();
  await page.locator('.yaml-editor .selected-lines').first().waitFor();
  await shoot('goals');
};
