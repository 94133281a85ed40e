import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const css = readFileSync(new URL('tokens.css', import.meta.url), 'utf8');

function luminance(block, name) {
  const channels = new RegExp(`--${name}: #(..)(..)(..);`).exec(block).slice(1);
  const [red, green, blue] = channels.map((hex) => {
    const value = Number.parseInt(hex, 16) / 255;
    return value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
  });
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

const tones = ['ok', 'warn', 'danger'];
const texts = ['text', 'text-muted', 'text-faint', 'accent-text', ...tones];
const grounds = ['bg', 'bg-panel', 'bg-sunken', 'bg-raised', 'bg-hover', 'bg-selected'];
const softGrounds = ['accent', ...tones].map((tone) => `${tone}-soft`);
const pairs = [
  ...texts.flatMap((text) => [...grounds, ...softGrounds].map((ground) => [text, ground])),
  ...[1, 2, 3, 4, 5, 6].map((number) => [`series-${number}`, 'bg-panel']),
  ['on-accent', 'accent'],
  ['on-accent', 'accent-hover'],
  ['text', 'highlight'],
];

test.each(['light', 'dark'])('text has AA contrast in the %s theme', (theme) => {
  const block = css.split(`[data-theme="${theme}"]`)[1];
  const tooFaint = pairs.filter((pair) => {
    const levels = pair.map((name) => luminance(block, name) + 0.05);
    return Math.max(...levels) / Math.min(...levels) < 4.5;
  });
  expect(tooFaint).toEqual([]);
});
