import { stripVTControlCharacters } from 'node:util';
import { expect } from 'vitest';

/** Each process on a chain, as `GUEST NAME`. */
export const programsOn = (steps): string[] =>
  steps.flatMap(({ kind, guest, text }) =>
    kind === 'process' ? `${guest} ${text.split(' ')[0]}` : [],
  );

/** Opens a terminal on the foothold. What it gives types a line, and gives what came before the next prompt. */
export async function typist(running) {
  const name = await running.openTerminal({ cols: 400, rows: 40 });
  let screen = '';
  void (async () => {
    for await (const text of running.terminals.output(name)) screen += text;
  })();
  const untilPrompt = (pattern: RegExp) =>
    expect
      .poll(() => stripVTControlCharacters(screen), { timeout: 180_000, interval: 10 })
      .toMatch(pattern);
  await untilPrompt(/[$#] $/);
  return async (line: string, next = /\n.*[$#] $/s): Promise<string> => {
    screen = '';
    running.terminals.write(name, `${line}\r`);
    await untilPrompt(next);
    return stripVTControlCharacters(screen).replace(/^.*\r?\n/, '');
  };
}
