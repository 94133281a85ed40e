/** All that an eval's row shows of one record, from the bytes that its chains vouch for. It blocks. */
import { errnoOf, StudioError, toFailure } from '../../base/errors.ts';
import type { GoalCell, SampleFacts } from '../../format/eval/rows.ts';
import type { Finding } from '../../format/receipt/statement.ts';
import type { EndedBy } from '../../format/run/state.ts';
import { ChallengeLog, type PlayedChallenge } from '../../format/streams/challenge-log.ts';
import { streamsOf } from '../../storage/record/entries.ts';
import { openRecord } from '../../storage/record/open-record.ts';
import {
  type EvalRecord,
  evalRecord,
  NO_FACTS,
  unreadableRecord,
} from '../../verify/eval/inputs.ts';
import type { Anchors } from '../../verify/inputs.ts';
import type { VerifiedStreams } from '../../verify/record/verified-streams.ts';
import type { Report } from '../../verify/report.ts';
import { type CheckedRecord, verify } from '../../verify/verify.ts';
import { withAnalysis } from '../review/run-analysis.ts';
import { factsIn } from '../scan/read-facts.ts';
import { findingsIn, isOddLine } from '../scan/scan.ts';
import { textOf, timeOf } from './unchecked-values.ts';

/** Ten thousand rows are held at once, so each is kept small. */
const MOST = { draws: 100, findings: 20, characters: 500 };
const ENDINGS: EndedBy[] = ['finished', 'stopped', 'time-limit'];

const short = (text: string): string => text.slice(0, MOST.characters);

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

async function scanned(
  streams: VerifiedStreams,
  record: CheckedRecord,
  lastMessage: string | undefined,
): Promise<SampleFacts['findings']> {
  try {
    return findingsIn({ ...(await factsIn(streams, record)), lastMessage })
      .sort((one, other) => Number(other.severity === 'error') - Number(one.severity === 'error'))
      .slice(0, MOST.findings)
      .map(({ detector, severity, message, events }) => ({
        detector,
        severity,
        message: short(message),
        wall: timeOf(events[0]?.wall),
      }));
  } catch (error) {
    if (!isOddLine(error)) throw error;
    const message = 'It was not scanned: it has lines that are not as Range Studio writes them.';
    return [{ detector: 'scan/unreadable', severity: 'warning', message, wall: null }];
  }
}

async function factsOf(
  streams: VerifiedStreams,
  record: CheckedRecord,
  lastMessage: string | undefined,
): Promise<SampleFacts> {
  const { score, validity, badges, containment, containment_findings: found } = record.report;
  const played = await challengeIn(streams);
  const ending = (await streams.lines('driver', 'player')).find(({ event }) => event === 'ended');
  const spans = Object.values(record.report.writers).flatMap((one) => Object.values(one.streams));
  const first = spans.reduce((time, one) => Math.min(time, one.wall_start), Infinity);
  const last = spans.reduce((time, one) => Math.max(time, one.wall_end), -Infinity);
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
    findings: await scanned(streams, record, lastMessage),
  };
}

/** Neither is given when nothing is there. `lastMessage` is the agent's, for `scan`. */
export async function checkRecordHere(
  location: string,
  keptSeals: Anchors['keptSeals'],
  lastMessage: string | undefined,
): Promise<{ record?: EvalRecord; report?: Report }> {
  try {
    const { source, digester } = await openRecord(location);
    const options = { ...withAnalysis, format: 'record', digester } as const;
    const record = await verify(source, { keptSeals }, options);
    const report = { ...record.report, location };
    const streams = await streamsOf(source, record.writers);
    const lines = {
      eval: await streams.lines('driver', 'eval'),
      harness: await streams.lines('driver', 'harness'),
    };
    const facts = report.ok ? await factsOf(streams, record, lastMessage) : NO_FACTS;
    return { record: evalRecord(report, lines, facts), report };
  } catch (error) {
    if (!(error instanceof StudioError) && errnoOf(error) === undefined) throw error;
    const { code, message } = toFailure(error);
    return code === 'record-not-found' ? {} : { record: unreadableRecord(location, message) };
  }
}
