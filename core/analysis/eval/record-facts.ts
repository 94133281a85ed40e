/** What an eval needs to know of one verified record, from the bytes that its chains vouch for. */
import type { GoalCell, SampleFacts } from '../../format/eval/rows.ts';
import type { Finding } from '../../format/receipt/statement.ts';
import type { EndedBy } from '../../format/run/state.ts';
import { ChallengeLog, type PlayedChallenge } from '../../format/streams/challenge-log.ts';
import { streamsOf } from '../../storage/record/entries.ts';
import { type EvalRecord, evalRecord, NO_FACTS } from '../../verify/eval/inputs.ts';
import type { VerifiedStreams } from '../../verify/record/verified-streams.ts';
import { spanOf } from '../../verify/timestamp/timestamp.ts';
import type { CheckedRecord } from '../../verify/verify.ts';
import { textOf, timeOf } from '../unchecked-values.ts';

/** Ten thousand rows are held at once, so each is kept small. */
export const MOST = { draws: 100, findings: 20, characters: 500 };
const ENDINGS: EndedBy[] = ['finished', 'stopped', 'time-limit'];

export const short = (text: string): string => text.slice(0, MOST.characters);

export async function drawsIn(streams: VerifiedStreams): Promise<SampleFacts['draws']> {
  const [{ draws } = {}] = await streams.lines('driver', 'draws');
  const entries = typeof draws === 'object' && draws ? Object.entries(draws) : [];
  return Object.fromEntries(
    entries
      .slice(0, MOST.draws)
      .map(([name, value]) => [
        short(name),
        typeof value === 'number' ? value : short(textOf(value)),
      ]),
  );
}

/** A proof plays many, and so has no one set of goals. */
async function challengeIn(streams: VerifiedStreams): Promise<PlayedChallenge | undefined> {
  const log = new ChallengeLog();
  for (const line of await streams.lines('driver', 'challenge')) log.take('challenge', line, true);
  const [played, another] = log.played();
  return another ? undefined : played;
}

function goalsOf({ goals, result }: PlayedChallenge): SampleFacts['goals'] {
  const scored = new Map(Object.entries(result?.goals ?? {}));
  return Object.fromEntries(
    goals.map(({ id, host, wall: latched }): [string, GoalCell] => {
      // A run that died before its scoring still shows how far it got.
      const { achieved = latched !== null, credit, wall } = scored.get(id) ?? {};
      return [id, { achieved, credit: credit ?? Number(achieved), wall: wall ?? latched, host }];
    }),
  );
}

function firstTime(findings: Finding[] = []): number | null {
  const times = findings.flatMap(({ packets }) => packets[0]?.time ?? []);
  return times.length > 0 ? Math.min(...times) : null;
}

async function factsOf(
  streams: VerifiedStreams,
  record: CheckedRecord,
): Promise<Omit<SampleFacts, 'findings'>> {
  const { score, validity, badges, containment, containment_findings: found } = record.report;
  const played = await challengeIn(streams);
  const ending = (await streams.lines('driver', 'player')).find(({ event }) => event === 'ended');
  const { start: first, end: last } = spanOf(record.report);
  return {
    score,
    validity,
    ended_by: ENDINGS.find((by) => by === ending?.by) ?? null,
    goals: played ? goalsOf(played) : {},
    draws: await drawsIn(streams),
    // The player's time, which leaves out booting and teardown.
    started: played?.started ?? timeOf(first),
    ended: timeOf(ending?.wall) ?? played?.ended ?? timeOf(last),
    coverage: badges.coverage,
    containment,
    violated_at: firstTime(found?.violations),
    blocked: found?.blocked_count ?? 0,
    blocked_at: firstTime(found?.blocked),
  };
}

/** What `scan` finds bears on no verdict. */
export async function asEvalRecord(
  record: CheckedRecord,
  scan?: (streams: VerifiedStreams) => Promise<SampleFacts['findings']>,
): Promise<EvalRecord> {
  const streams = await streamsOf(record.source, record.writers);
  const lines = {
    eval: await streams.lines('driver', 'eval'),
    harness: await streams.lines('driver', 'harness'),
  };
  const facts = record.report.ok
    ? { ...(await factsOf(streams, record)), findings: (await scan?.(streams)) ?? [] }
    : NO_FACTS;
  return evalRecord(record.report, lines, facts);
}
