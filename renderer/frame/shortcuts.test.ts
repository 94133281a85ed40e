import { expect, test } from 'vitest';
import { triggers } from './shortcuts.ts';

const none = { code: '', ctrlKey: false, metaKey: false, altKey: false, shiftKey: false };

test.each([
  ['Mod+K', { key: 'k', ctrlKey: true }, 'text', false, true],
  ['Mod+K', { key: 'k', ctrlKey: true }, 'page', true, false],
  ['Mod+K', { key: 'л', code: 'KeyK', ctrlKey: true }, 'page', false, true],
  ['Mod+K', { key: 'k', ctrlKey: true }, 'terminal', false, false],
  ['Mod+K', { key: 'k', metaKey: true }, 'terminal', true, true],
  ['Mod+Shift+P', { key: 'P', ctrlKey: true, shiftKey: true }, 'terminal', false, true],
  ['Mod+Z', { key: 'Z', ctrlKey: true, shiftKey: true }, 'page', false, false],
  ['Alt+2', { key: '™', code: 'Digit2', altKey: true }, 'terminal', true, true],
  ['Space', { key: ' ' }, 'page', false, true],
  ['Space', { key: ' ' }, 'control', false, false],
  ['Delete', { key: 'Delete' }, 'text', false, false],
])('%s by %j in a %s (macOS: %s) is %s', (shortcut, press, focus, isMac, expected) => {
  expect(triggers(shortcut, { ...none, ...press }, focus, isMac)).toBe(expected);
});
