import { createInterface } from 'node:readline/promises';
import { StudioError } from '../../core/base/errors.ts';

/** Whether the user typed yes. Undefined when there is no terminal to ask at. */
export async function agrees(question: string): Promise<boolean | undefined> {
  if (!process.stdin.isTTY) return undefined;
  const keyboard = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    keyboard.once('close', () => resolve('no'));
    keyboard.question(`${question} [y/N] `).then(resolve, () => resolve('no'));
  });
  keyboard.close();
  return /^y(es)?$/i.test(answer.trim());
}

export async function confirmRemoval(what: string): Promise<void> {
  if (await agrees(`Remove ${what}? This cannot be undone.`)) return;
  const hint = 'Answer yes at a terminal, or pass --yes.';
  throw new StudioError('not-confirmed', 'Nothing was removed.', hint);
}
