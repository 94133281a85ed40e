import type { Command } from '@commander-js/extra-typings';
import type { Attempt, Step, Story } from '../../../core/analysis/story/types.ts';
import { attemptText } from '../../../core/analysis/story/words.ts';
import { print, printable, printJson } from '../../output/print.ts';
import { readRecord } from '../read-recording.ts';

function storyJson({ goal, steps, attempts, unknowns }: Story): object {
  const stepJson = ({
    kind,
    guest,
    wall,
    text,
    quote,
    basis,
    doubt,
    cites,
    process,
  }: Step): object => ({
    kind,
    guest,
    time: wall,
    text,
    quote,
    pid: process?.pid,
    basis,
    doubt,
    cites,
  });
  const attemptJson = ({ wall, ...rest }: Attempt): object => ({ ...rest, time: wall });
  return { goal, steps: steps.map(stepJson), attempts: attempts.map(attemptJson), unknowns };
}

function storyLines({ goal, steps, attempts, unknowns }: Story, start: number): string[] {
  const width = Math.max(0, ...steps.map(({ guest }) => guest?.length ?? 0));
  const stepLines = ({ wall, guest, text, basis, doubt, cites }: Step): string[] => {
    const mark = cites.every(({ verified }) => verified) ? '' : '  UNVERIFIED';
    const line = `${(wall - start).toFixed(3).padStart(9)} s  ${basis}  ${(guest ?? '').padEnd(width)}  ${text}${mark}`;
    return doubt ? [line, `${' '.repeat(width + 25)}${doubt}`] : [line];
  };
  return [
    goal,
    ...steps.flatMap(stepLines),
    ...[...attempts.map(attemptText), ...unknowns].map((one) => `  ${one}`),
  ];
}

export function register(program: Command): void {
  program
    .command('trace')
    .description('tell how a goal was taken, from the command to the secret and back')
    .argument('<record>', "a record's folder, archive or vault")
    .option('--goal <id>', 'one goal; by default, each of them')
    .option('--json', 'print the steps as JSON')
    .action(async (path, { goal, json }) => {
      const recording = await readRecord(path);
      const ids =
        goal === undefined ? new Set(recording.stories.goals().map(({ id }) => id)) : [goal];
      const stories: Story[] = [];
      for (const id of ids) stories.push(await recording.stories.story({ goal: id }));
      const [only] = goal === undefined ? [] : stories;
      const { start, verdict } = recording.contents;
      if (json) printJson(only ? storyJson(only) : { goals: stories.map(storyJson) });
      else if (stories.length === 0) print('This record has no goals.');
      else
        print(
          stories.map((story) => storyLines(story, start).map(printable).join('\n')).join('\n\n'),
        );
      if (verdict?.result === 'fails') process.exitCode = 1;
    });
}
