import { AxeBuilder } from '@axe-core/playwright';
import { expect, type Page } from '@playwright/test';

/** All that axe finds wrong in the whole page, or only in what a selector matches, which is quicker. */
export async function violationsIn(page: Page, within?: string) {
  // The studio has no frames, so axe needs no second page to join their results in.
  const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ['violations'] });
  return (await (within ? axe.include(within) : axe).analyze()).violations;
}

export async function expectAccessible(page: Page, within?: string): Promise<void> {
  const violations = await violationsIn(page, within);
  const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
  expect(serious.map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html)}`)).toEqual([]);
}
