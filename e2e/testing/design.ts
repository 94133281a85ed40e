/** Ways to work the Design view, for its specs and its benchmark. */
import type { Locator, Page } from '@playwright/test';

export function node(page: Page, name: string): Locator {
  return page.getByRole('application', { name: 'Canvas' }).locator(`[data-id="${name}"]`);
}

/** Clicks on a node's heading, which in a segment is clear of its guests. */
export function selectNode(page: Page, name: string): Promise<void> {
  return node(page, name).click({ position: { x: 20, y: 14 } });
}

export async function drawLine(page: Page, from: string, to: string): Promise<void> {
  await node(page, from).locator('.line-handle').hover();
  await page.mouse.down();
  const target = await node(page, to).boundingBox();
  await page.mouse.move((target?.x ?? 0) + 40, (target?.y ?? 0) + 12, { steps: 4 });
  await page.mouse.up();
}

/** Puts the caret in the editor, on a line counted from 1. */
export async function goToLine(page: Page, line: number): Promise<void> {
  await page.locator('.yaml-editor .view-line').first().click();
  await page.keyboard.press('Control+Home');
  for (let step = 1; step < line; step++) await page.keyboard.press('ArrowDown');
  await page.keyboard.press('End');
}

/** A valid range of `guests` hosts, 25 to a segment, behind one router for every five segments. */
export function largeRange(guests: number): string {
  const segments = [...Array(Math.ceil(guests / 25)).keys()];
  const routers = segments.filter((segment) => segment % 5 === 0);
  return [
    'range: { name: large, description: Generated. }',
    'networks:',
    '  - { name: core, cidr: 10.0.0.0/24, mode: isolated, gateway: gate-0 }',
    ...segments.map((n) => `  - { name: net-${n}, cidr: 10.1.${n}.0/24, mode: isolated }`),
    'routers:',
    ...routers.flatMap((first) => [
      `  - name: gate-${first}`,
      '    interfaces:',
      '      - { network: core }',
      ...segments.slice(first, first + 5).map((n) => `      - { network: net-${n} }`),
      `    acl: [{ from: core, to: net-${first}, allow: [tcp/22] }]`,
    ]),
    'hosts:',
    ...[...Array(guests).keys()].flatMap((n) => [
      `  - name: host-${n}`,
      '    os: { type: linux }',
      '    image: debian',
      `    interfaces: [{ network: net-${Math.floor(n / 25)} }]`,
    ]),
    'attacker: { entry: external, interfaces: [{ network: core }] }',
    '',
  ].join('\n');
}
