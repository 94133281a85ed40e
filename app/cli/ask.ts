import { createInterface } from 'node:readline/promises';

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
