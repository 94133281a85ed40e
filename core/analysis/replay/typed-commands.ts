import { countUntil } from '../series.ts';
import type { Contents, LaneContents } from './contents.ts';
import { toleranceOf } from './summary.ts';
import type { Moment, TypedCommand } from './types.ts';

const LONGEST_EFFECT_SECONDS = 60;

/** A lane's commands and markers. A command's effects are looked for until the next in its terminal. */
export function typedCommands(
  contents: Contents,
  { moments, track }: LaneContents,
): TypedCommand[] {
  const slack = toleranceOf(contents).seconds;
  const startOf = ({ wall, prompted = wall }: Moment): number => Math.max(prompted, wall - slack);
  const commands = moments.filter(({ kind }) => kind === 'command');
  const typed = commands.map((command, place) => {
    const next = commands[place + 1];
    const limit = Math.min(command.wall + LONGEST_EFFECT_SECONDS, contents.end);
    const to = Math.max(command.wall, Math.min(limit, next ? startOf(next) : limit));
    const outputs = track ? countUntil(track.times, Math.min(to, next?.prompted ?? to)) : 0;
    const done = track && outputs > 0 ? track.times.get(outputs - 1) : to;
    return { ...command, from: startOf(command), to, done };
  });
  const markers = moments.filter(({ kind }) => kind === 'marker');
  return [
    ...typed,
    ...markers.map((one) => ({ ...one, from: one.wall, to: one.wall, done: one.wall })),
  ];
}
