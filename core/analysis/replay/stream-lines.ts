import type { ScoreResult } from '../../format/streams/challenge.ts';
import { ChallengeLog } from '../../format/streams/challenge-log.ts';
import type { Lines } from '../../format/streams/lines.ts';
import { COMMANDS_SESSION, commandText } from '../../format/streams/player.ts';
import type { StageFields } from '../../format/streams/stages.ts';
import { planIn } from '../../format/streams/stages.ts';
import type { Unchecked } from '../../format/streams/unchecked.ts';
import type { Plan } from '../../model/plan/types.ts';
import type { Citation } from '../citation.ts';
import { wordsIn } from '../story/witnessed.ts';
import { textOf, timeOf } from '../unchecked-values.ts';
import { COMMANDS_LANE, type Contents, type LaneContents } from './contents.ts';
import type { Moment } from './types.ts';

type JsonLine = Record<string, unknown>;
type Line<Kind extends keyof Lines> = Unchecked<Lines[Kind]>;

export interface LineContext {
  contents: Contents;
  lane: LaneContents;
  citation: Citation;
  /** The line's own time, or else that of its chunk. */
  wall: number;
  /** When its chunk was shipped. */
  shipped: number;
}

const MOST_STAGES_OPEN = 1000;

const words = (...values: unknown[]): string => values.map(textOf).filter(Boolean).join(' ');

function objectOf(value: unknown): JsonLine | undefined {
  return typeof value === 'object' && value !== null ? (value as JsonLine) : undefined;
}

function add(
  { contents, lane, citation, wall }: LineContext,
  moment: Pick<Moment, 'kind' | 'text'> & Partial<Moment>,
): void {
  contents.add(lane, { wall, citation, ...moment });
}

function takePlan(contents: Contents, plan: Plan | undefined): void {
  contents.plan = plan;
  for (const { name, kind, interfaces } of plan?.guests ?? []) {
    if (kind === 'vm') contents.witnessed.machines.add(name);
    for (const { ip, mac } of interfaces) contents.packets.names.set(ip, name).set(mac, name);
  }
}

function stage(line: Line<'stages'>, context: LineContext): void {
  const { contents, lane, citation, wall } = context;
  const fields: Unchecked<StageFields> = objectOf(line.fields) ?? {};
  // A name that nothing vouches for would put one guest's traffic under another's.
  if (citation.verified && !contents.plan) takePlan(contents, planIn(line));
  const text = words(line.stage, fields.guest);
  const failed = line.status === 'fail' && !fields.interrupted;
  const begun =
    line.status === 'start'
      ? undefined
      : lane.moments
          .slice(-MOST_STAGES_OPEN)
          .findLast((one) => one.end === undefined && one.text === text);
  const ending = failed ? ['failed:', fields.error] : fields.interrupted ? ['interrupted'] : [];
  const outcome = { text: words(text, ...ending), failed };
  if (begun) Object.assign(begun, outcome, { end: wall });
  else add(context, { kind: 'stage', ...outcome, end: line.status === 'start' ? undefined : wall });
}

function execution(line: Line<'exec'>, context: LineContext): void {
  const wall = timeOf(line.ts_ms, 1000) ?? context.wall;
  if (wall > context.shipped)
    context.contents.doubt("A guest's clock ran ahead of the recorder's", wall - context.shipped);
  const argv = Array.isArray(line.argv) ? words(...line.argv.slice(0, 256)) : '';
  const name = argv || textOf(line.comm) || `(process ${textOf(line.pid)})`;
  add(context, {
    kind: 'process',
    wall,
    text: line.truncated === true && argv ? `${name} …` : name,
    pid: typeof line.pid === 'number' ? line.pid : undefined,
  });
}

/** A probe comes every two seconds, so only a change is a moment. */
function probe(line: Line<'probe'>, context: LineContext): void {
  const text = words(line.goal, line.status);
  if (context.lane.moments.at(-1)?.text !== text)
    add(context, { kind: 'goal', text, failed: line.status !== 'ok' });
}

function logChallenge(line: JsonLine, { contents, citation, wall }: LineContext): void {
  contents.witnessed.addGoalLine(line, wall, citation);
  contents.challenges ??= new ChallengeLog();
  contents.challenges.take(citation.stream, line, citation.verified);
}

function challenge(line: Line<'challenge'>, context: LineContext): void {
  logChallenge(line, context);
  const { score, validity }: Unchecked<ScoreResult> = objectOf(line.result) ?? {};
  const scored = typeof score === 'number' ? Number(score.toFixed(2)) : '';
  add(context, {
    kind: 'goal',
    wall: timeOf(line.at) ?? context.wall,
    text: words(line.goal ?? line.challenge, line.event, scored, validity),
  });
}

function submission(line: Line<'submissions'>, context: LineContext): void {
  logChallenge(line, context);
  // The goal's own line says that it was achieved, at the same moment.
  if (line.outcome === 'achieved') return;
  const text = words(line.goal, 'submitted:', textOf(line.outcome).replaceAll('-', ' '), line.text);
  add(context, { kind: 'goal', text, failed: line.outcome !== 'recorded' });
}

/** Another tool's `goals` stream has a `status`. */
function goal(line: Line<'plants'> & { status?: unknown }, context: LineContext): void {
  logChallenge(line, context);
  add(context, { kind: 'goal', text: words(line.goal, line.event, line.status, line.path) });
}

function marker(line: Line<'terminal-meta'> & { text?: unknown }, context: LineContext): void {
  add(context, { kind: 'marker', text: words(line.label ?? line.text) || 'Marker' });
}

function call(line: Line<'oracle'>, context: LineContext): void {
  add(context, {
    kind: 'line',
    text: words(line.event, line.guest, line.path, commandText(wordsIn(line.argv))),
    failed: Boolean(line.rc),
  });
}

function oracle(line: Line<'oracle'>, context: LineContext): void {
  const { contents, lane, wall, citation } = context;
  if (line.event === 'exec')
    contents.witnessed.addCommand('operator', line, { lane: lane.id, wall, citation });
  call(line, context);
}

/** A command is written twice, and the line that ends it says more. */
function player(line: Line<'player'>, context: LineContext): void {
  const { contents, wall, citation } = context;
  if (line.event !== 'exec-start') call(line, context);
  if (line.event !== 'exec-start' && line.event !== 'exec') return;
  const begun = contents.witnessed.addCommand('player', line, {
    lane: COMMANDS_LANE,
    wall,
    citation,
  });
  const lane = begun && contents.lane(COMMANDS_LANE, 'terminal', COMMANDS_SESSION);
  if (lane) add({ ...context, lane }, { kind: 'command', text: begun.text, prompted: wall });
}

function harness(line: Line<'harness'>, context: LineContext): void {
  if (line.event !== 'message') return;
  const { contents, citation } = context;
  const { wall, role, text, calls } = contents.witnessed.addMessage(line, citation, contents.start);
  const said = words(text, ...calls.map((one) => `${one.name}: ${one.text}`));
  add(context, { kind: 'message', wall, text: `${role}: ${said}` });
}

/** By the first part of a stream's name. */
export const LINE_READERS = new Map<string, (line: JsonLine, context: LineContext) => void>(
  Object.entries({
    stages: stage,
    exec: execution,
    probe,
    plants: goal,
    goals: goal,
    challenge,
    submissions: submission,
    marker,
    oracle,
    player,
    harness,
  }),
);
