import { expect, test } from 'vitest';
import { TypedCommands } from './commands.ts';

const LINES = ['ssh web cat /etc/hostname &', 'ssh web cat flag.txt'];

/** The second prompt is seen at 2 s, and a process starts a millisecond later. */
function tieOf(secondEntered: number, words: string) {
  const entries = [
    { wall: 1, entered: 1 },
    { wall: 2.001, entered: secondEntered },
  ];
  const lines = LINES.map((text, place) => ({ text, ...entries[place], prompted: 2 * place }));
  const terminal = { guest: 'box', user: 'agent', opened: 0, entries, secrets: [] };
  const tie = new TypedCommands('box', terminal, lines).at(2.001, ['ssh'], words.split(' '));
  return [tie.command.text, tie.basis];
}

test('a line entered the moment that its prompt came is told from the one before by its words', () => {
  for (const line of LINES) expect(tieOf(2, line.replace(' &', ''))).toEqual([line, 'observed']);
  expect(tieOf(2, 'ssh web cat')[1]).toBe('inferred');
});

test('words do not vouch for a line that was typed ahead', () => {
  expect(tieOf(1.5, 'ssh web cat flag.txt')[1]).toBe('inferred');
});
