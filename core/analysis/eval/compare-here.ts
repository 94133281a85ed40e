/** The task's half of `compare.ts`. */
import { StudioError } from '../../base/errors.ts';
import type { HarnessMessage } from '../../format/streams/harness.ts';
import { planIn } from '../../format/streams/stages.ts';
import type { Plan } from '../../model/plan/types.ts';
import { loggedMessages } from '../review/eval-log/read-log.ts';
import { differences, type Story } from './differences.ts';
import { openStreams } from './open-streams.ts';
import { drawsIn } from './record-facts.ts';
import { recordedMessages, stepsOf } from './steps.ts';
import type { ComparedSample, RecordRef, SampleComparison } from './types.ts';

async function messagesInLog({ logFile, id, epoch }: ComparedSample): Promise<HarnessMessage[]> {
  if (logFile)
    for await (const { messages } of loggedMessages(logFile, { id, epoch })) return messages;
  return [];
}

async function storyOf(sample: ComparedSample): Promise<Story> {
  const { record, seals } = sample;
  if (record === null) {
    const message = `Sample ${JSON.stringify(sample.id)}, epoch ${sample.epoch} has no record to compare.`;
    throw new StudioError('record-not-found', message, 'Choose a sample that has ended.');
  }
  const streams = await openStreams({ record, seals });
  // An older log binds only a sample's last attempt, whose messages are the ones that it has.
  const isOnlyInLog = seals !== null && streams.entries('driver', 'eval').length === 0;
  const messages = isOnlyInLog ? await messagesInLog(sample) : await recordedMessages(streams);
  return { steps: await stepsOf(streams, messages), draws: await drawsIn(streams) };
}

export async function compareHere(a: ComparedSample, b: ComparedSample): Promise<SampleComparison> {
  return differences(await storyOf(a), await storyOf(b));
}

export async function topologyHere(record: RecordRef): Promise<Plan | undefined> {
  const streams = await openStreams(record);
  return (await streams.lines('host', 'stages')).map(planIn).find(Boolean);
}
