import { expect, test, vi } from 'vitest';
import { encodeKeys } from './keys.ts';
import { TerminalView } from './terminal-view.ts';

const newView = () => new TerminalView({ cols: 20, rows: 4 });

test.each([
  ['C-c', '\x03'],
  ['C-]', '\x1d'],
  ['M-b', '\x1bb'],
  ['Enter', '\r'],
  ['Up', '\x1b[A'],
  ['C-c\n', 'C-c\r'],
  ['ls\r\npwd\n', 'ls\rpwd\r'],
  ['constructor', 'constructor'],
])('%j is sent as %j', (keystrokes, sent) => {
  expect(encodeKeys(keystrokes)).toBe(sent);
});

test('a read gives new output as plain lines, and then the screen', () => {
  const view = newView();
  view.show('$ ');
  view.read();
  view.show('get\r\n10%\r\x1b[32m100%\x1b[0m\r\n$ ');
  expect(view.read()).toBe('$ get\n100%\n$');
  expect(view.read()).toBe('[screen]\n$ get\n100%\n$');
});

test('a full-screen program is read as a screen, gets its own arrow keys, and is answered', () => {
  const view = newView();
  expect(view.show('\x1b[?1049h\x1b[?1h\x1b[2;3Hmenu\x1b[6n')).toBe('\x1b[2;7R');
  expect(view.read()).toBe('[screen]\n\n  menu');
  expect(encodeKeys('Down', view)).toBe('\x1bOB');
});

test('a flood is cut to its ends, and says so', () => {
  const view = newView();
  view.show(`${'0123456789\r\n'.repeat(30_000)}last`);
  const text = view.read();
  expect(text).toMatch(/^\[earlier output left out\]\n.*characters left out\].*last$/s);
  expect(text.length).toBeLessThan(33_000);
});

test('the prompt at which a line was entered is not taken for the next one', async () => {
  const view = newView();
  view.show('\x1b[?2004h$ ');
  const hasFinished = view.nextPrompt();
  view.show('work\r\n');
  await expect.poll(() => view.isAtPrompt).toBe(true);
  expect(hasFinished()).toBe(false);
  view.show('\x1b[?2004ldone\r\n\x1b[?2004h$ ');
  await expect.poll(hasFinished).toBe(true);
});

test('a prompt that is announced is given time to be drawn, and may be empty', ({
  onTestFinished,
}) => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const [slow, empty] = [newView(), newView()];
  for (const view of [slow, empty]) view.show('done\r\n\x1b[?2004h');
  vi.advanceTimersByTime(1900);
  expect(slow.isAtPrompt).toBe(false);
  slow.show('$ ');
  vi.advanceTimersByTime(100);
  expect([slow.isAtPrompt, empty.isAtPrompt]).toEqual([true, true]);
});
