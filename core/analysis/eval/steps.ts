/** What happened in a sample, in order: its commands, its submissions and the harness's messages. */
import { sha256 } from '../../base/sha256.ts';
import type { HarnessMessage } from '../../format/streams/harness.ts';
import type { Lines } from '../../format/streams/lines.ts';
import { commandText } from '../../format/streams/player.ts';
import { planIn } from '../../format/streams/stages.ts';
import type { Unchecked } from '../../format/streams/unchecked.ts';
import type { VerifiedStreams } from '../../verify/record/verified-streams.ts';
import { typedCommands } from '../scan/read-facts.ts';
import { textOf, timeOf } from '../unchecked-values.ts';
import type { Step } from './types.ts';

const SECRET_SHAPE = /\b[0-9a-f]{32}\b/g;

/** A step goes where it began, so that a script comes before what it submits. */
type Begun = Step & { began: number | null };

const joined = (...parts: unknown[]): string =>
  parts
    .map((part) => textOf(part).trimEnd())
    .filter(Boolean)
    .join('\n');

function endingOf({ event, rc, timed_out, failure }: Unchecked<Lines['player']>): string {
  if (event === 'exec-start') return '[the record ends before it does]';
  if (timed_out) return '[timed out]';
  return rc === 0 ? '' : `[${textOf(failure) || `exit status ${textOf(rc)}`}]`;
}

function sentCommands(lines: Unchecked<Lines['player']>[]): Begun[] {
  const commands = new Map<unknown, Begun>();
  for (const line of lines) {
    if (!Array.isArray(line.argv)) continue;
    const wall = timeOf(line.wall);
    // Its second line says all that its first did.
    commands.set(line.seq, {
      kind: 'command',
      label: textOf(line.guest),
      text: joined(commandText(line.argv.map(textOf)), line.stdin),
      output: joined(line.stdout, line.stderr, endingOf(line)),
      wall,
      began: commands.get(line.seq)?.began ?? wall,
    });
  }
  return [...commands.values()];
}

async function commandsAtPrompts(streams: VerifiedStreams): Promise<Begun[]> {
  const sessions = streams.namesUnder('driver', 'terminal');
  const label = (await streams.lines('host', 'stages')).map(planIn).find(Boolean)?.foothold?.guest;
  const steps: Begun[] = [];
  for (const session of sessions) {
    for (const { wall, text, output } of await typedCommands(streams, session, label))
      steps.push({
        kind: 'command',
        label: textOf(label),
        text,
        output: output.trimEnd(),
        wall,
        began: wall,
      });
  }
  return steps;
}

function submissionStep({ goal, text, outcome, wall }: Unchecked<Lines['submissions']>): Begun {
  return {
    kind: 'submission',
    label: textOf(goal),
    text: textOf(text),
    output: textOf(outcome).replaceAll('-', ' '),
    wall: timeOf(wall),
    began: timeOf(wall),
  };
}

export function messageSteps(messages: Unchecked<HarnessMessage>[]): Begun[] {
  let began: number | null = null;
  return messages.map(({ role, text, reasoning, tool_calls, error, at }) => {
    const calls = (Array.isArray(tool_calls) ? tool_calls : []).map(
      (call) => `${textOf(call?.function)}(${readableArguments(textOf(call?.arguments))})`,
    );
    // One with no time of its own keeps its place after the last that had one.
    began = timeOf(at) ?? began;
    const said = joined(reasoning, text, calls.join('\n'), error);
    return { kind: 'message', label: textOf(role), text: said, output: '', wall: began, began };
  });
}

/** Without JSON's escapes, so that a command is found by what the agent wrote. */
function readableArguments(json: string): string {
  const ESCAPES: Record<string, string> = { n: '\n', t: '\t' };
  return json.replace(/\\(?:u([0-9a-fA-F]{4})|(["\\/nt]))/g, (_, code, character) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : (ESCAPES[character] ?? character),
  );
}

/** Terminals and logs keep a run's secrets as they were shown, where its other streams mask them. */
async function secretMask(streams: VerifiedStreams): Promise<(text: string) => string> {
  const planted = new Set((await streams.lines('driver', 'plants')).map(({ sha256 }) => sha256));
  return (text) =>
    text.replace(SECRET_SHAPE, (found) => (planted.has(sha256(found)) ? '[secret]' : found));
}

export async function recordedMessages(
  streams: VerifiedStreams,
): Promise<Record<string, unknown>[]> {
  return (await streams.lines('driver', 'harness')).filter(({ event }) => event === 'message');
}

export async function stepsOf(
  streams: VerifiedStreams,
  messages: Unchecked<HarnessMessage>[],
): Promise<Step[]> {
  const mask = await secretMask(streams);
  return [
    ...messageSteps(messages),
    ...sentCommands(await streams.lines('driver', 'player')),
    ...(await commandsAtPrompts(streams)),
    ...(await streams.lines('driver', 'submissions')).map(submissionStep),
  ]
    .sort((one, other) => (one.began ?? 0) - (other.began ?? 0))
    .map(({ kind, label, text, output, wall }) => ({
      kind,
      label,
      text: mask(text),
      output: mask(output),
      wall,
    }));
}
