/** Redraws the PNG files in `packaging/` from its `icon.svg`. */
import { readFileSync } from 'node:fs';
import { shippedPath } from '../../core/base/installation.ts';
import { launchChromium } from '../../e2e/testing/shells.ts';

const drawing = readFileSync(shippedPath('packaging', 'icon.svg'), 'utf8');
// macOS expects a margin around the tile; elsewhere it would only make the icon small.
const cropped = drawing.replace('0 0 1024 1024', '84 84 856 856');
const pictures: [file: string, size: number, svg: string][] = [
  ['icon-mac.png', 1024, drawing],
  ...[16, 32, 48, 64, 128, 256, 512].map((size): [string, number, string] => [
    `icons/${size}x${size}.png`,
    size,
    cropped,
  ]),
];

const browser = await launchChromium();
const page = await browser.newPage();
for (const [file, size, svg] of pictures) {
  await page.setViewportSize({ width: size, height: size });
  await page.setContent(`<style>body { margin: 0 } svg { display: block }</style>${svg}`);
  await page.screenshot({ path: shippedPath('packaging', file), omitBackground: true });
}
await browser.close();
