import { expect, test, vi } from 'vitest';
import { orderedInput } from './ordered-input.ts';

test('sends one piece at a time, in order, and splits no character', async () => {
  const sent = [];
  const type = orderedInput(async (text) => sent.push(text), expect.unreachable);
  const typed = ['l', 's', '😀'.repeat(10_000)];
  typed.forEach(type);
  expect(sent).toEqual(['l']);
  await vi.waitFor(() => expect(sent.join('')).toBe(typed.join('')));
  expect(sent.map((piece) => piece.isWellFormed())).toEqual([true, true, true]);
});

test('never sends the rest of what failed', async () => {
  const send = vi.fn().mockRejectedValueOnce(new Error('lost')).mockResolvedValue(undefined);
  const failed = vi.fn();
  const type = orderedInput(send, failed);
  ['echo ', 'reboot\n'].forEach(type);
  await vi.waitFor(() => expect(failed).toHaveBeenCalledOnce());
  type('ls');
  expect(send.mock.calls).toEqual([['echo '], ['ls']]);
});
