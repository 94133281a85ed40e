import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { dropFiles, expect, test } from './fixtures.ts';
import { expectAccessible } from './testing/accessibility.ts';
import { node } from './testing/design.ts';
import { buildFromDesign, runStatus } from './testing/run-view.ts';

test("a project's folder is imported, asks for trust, and shows where its Dockerfile failed @browser", async ({
  page,
  scratch,
  home,
}) => {
  const folder = join(scratch, 'shop');
  await mkdir(join(folder, 'api'), { recursive: true });
  await writeFile(join(folder, 'api', 'Dockerfile'), 'FROM scratch\nCOPY absent /\n');
  await writeFile(
    join(folder, 'compose.yaml'),
    `services:
  api: {build: api, ports: ["80:80"]}
  debugger: {image: tools, profiles: [debug]}`,
  );
  await dropFiles(page, folder);
  await expect(page.getByRole('region', { name: 'Held back by isolation' })).toContainText('80:80');
  await page.getByRole('checkbox', { name: 'debug' }).check();
  await expect(page.getByText('project of 2 services')).toBeVisible();
  await expectAccessible(page);
  await page.getByRole('button', { name: 'Create range' }).dblclick();
  await expect(page.locator('.design-path')).toContainText('shop/range.yaml');
  await expect(node(page, 'debugger')).toBeVisible();
  expect(existsSync(join(home, 'state/ranges/shop/project/api/Dockerfile'))).toBe(true);

  await buildFromDesign(page);
  await expect(runStatus(page)).toHaveText(/failed/i, { timeout: 120_000 });
  await expect(
    page.getByText(/project\/api\/Dockerfile:2: The image of "api"/).first(),
  ).toBeVisible();
});
