import { StringDecoder } from 'node:string_decoder';
import { StudioError } from '../../base/errors.ts';
import { subnetOf } from '../../base/ipv4.ts';
import type { Service } from '../../base/service.ts';
import type { Source } from '../../format/source.ts';
import type { Lines } from '../../format/streams/lines.ts';
import { COMMANDS_SESSION, commandText } from '../../format/streams/player.ts';
import { planIn } from '../../format/streams/stages.ts';
import { reachableServices } from '../../model/plan/reach.ts';
import type { Plan } from '../../model/plan/types.ts';
import { streamsOf } from '../../storage/record/entries.ts';
import type { Digester } from '../../verify/inputs.ts';
import type { VerifiedStreams } from '../../verify/record/verified-streams.ts';
import { type CheckedRecord, verify } from '../../verify/verify.ts';
import { withAnalysis } from '../review/run-analysis.ts';
import { sizeOf, Track } from '../terminal/track.ts';
import { commandIn, Transcriber } from '../terminal/transcript.ts';
import type { PlayerCommand, RunFacts, Topology } from './facts.ts';

/** Of one command in a terminal. */
const OUTPUT_CHARACTERS = 2 ** 16;

function topologyOf(plan: Plan | undefined): Topology | undefined {
  if (plan?.format_version !== 1 || !plan.foothold) return undefined;
  const reachable = new Map<string, Service[]>();
  for (const { name } of plan.guests.filter(({ name }) => name !== plan.foothold.guest)) {
    for (const { address, service } of reachableServices(plan, plan.foothold.guest, name))
      reachable.set(address, [...(reachable.get(address) ?? []), service]);
  }
  return { networks: plan.networks.map(({ cidr }) => subnetOf(cidr)), reachable };
}

function execCommands(lines: Lines['player'][]): PlayerCommand[] {
  return lines.flatMap((line) => {
    if (line.event !== 'exec') return [];
    const { wall, argv, stdout, stderr, guest, rc, timed_out: timedOut, failure } = line;
    const [text, output] = [commandText(argv), `${stdout}\n${stderr}`];
    return { stream: 'player', wall, text, output, exec: { guest, rc, timedOut, failure } };
  });
}

export async function typedCommands(
  streams: VerifiedStreams,
  session: string,
  foothold: string | undefined,
): Promise<PlayerCommand[]> {
  const [opening] = await streams.lines('driver', `terminal-meta/${session}`);
  if (session === COMMANDS_SESSION || opening?.guest !== foothold) return [];
  const stream = `terminal/${session}`;
  const track = new Track(sizeOf(opening?.cols, opening?.rows));
  const decoder = new StringDecoder('utf8');
  const chunks = streams.entries('driver', stream).filter(({ kind }) => kind === 'chunk');
  for await (const { bytes } of streams.payloads('driver', stream)) {
    track.add(chunks[track.events.length]?.span.start.wall ?? 0, decoder.write(bytes));
    if (track.isFull) break;
  }
  const commands: PlayerCommand[] = [];
  const transcriber = new Transcriber(track, (line) => {
    const [text, last] = [commandIn(line), commands.at(-1)];
    if (text) commands.push({ stream, wall: track.times.get(line.event), text, output: '' });
    else if (last && last.output.length < OUTPUT_CHARACTERS) last.output += `${line.text}\n`;
  });
  transcriber.readUntil(track.events.length);
  transcriber.finish();
  return commands;
}

/** Reads only what the record's chains vouch for. */
export async function readFacts(source: Source, digester: Digester): Promise<RunFacts> {
  const record = await verify(source, {}, { ...withAnalysis, format: 'record', digester });
  if (record.writers.some(({ report }) => report.first_break)) {
    const message = `The record at ${source.location} is broken, so a scan would prove nothing.`;
    throw new StudioError('record-broken', message, '`range-studio evidence verify` shows where.');
  }
  return factsIn(await streamsOf(source, record.writers), record);
}

/** Of a record that has been found whole. */
export async function factsIn(
  streams: VerifiedStreams,
  { writers, outcome }: CheckedRecord,
): Promise<RunFacts> {
  const seals = Object.fromEntries(
    writers.map(({ report }) => [report.writer, report.seal_status ?? 'unsealed']),
  );
  const lines = async <Kind extends keyof Lines>(
    writer: string,
    stream: Kind,
  ): Promise<Lines[Kind][]> => (await streams.lines(writer, stream)) as Lines[Kind][];

  const stages = await lines('host', 'stages');
  const plan = stages.map(planIn).find(Boolean);
  const teardown = stages.find(({ stage, status }) => stage === 'teardown' && status === 'fail');
  const challenge = await lines('driver', 'challenge');
  const commands = [execCommands(await lines('driver', 'player'))];
  for (const session of streams.namesUnder('driver', 'terminal'))
    commands.push(await typedCommands(streams, session, plan?.foothold?.guest));
  return {
    commands: commands.flat(),
    topology: topologyOf(plan),
    seals,
    containment: outcome.containment_findings,
    teardownError: teardown && String(teardown.fields?.error),
    goals: challenge.findLast((line) => line.event === 'started')?.goals ?? [],
    submissions: await lines('driver', 'submissions'),
    result: challenge.findLast((line) => line.event === 'scored')?.result,
  };
}
