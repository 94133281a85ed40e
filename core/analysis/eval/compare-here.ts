/** The task's half of `compare.ts`. */
import type { HarnessMessage } from '../../format/streams/harness.ts';
import { planIn } from '../../format/streams/stages.ts';
import type { Plan } from '../../model/plan/types.ts';
import { loggedMessages } from '../review/eval-log/read-log.ts';
import { differences, type Story } from './differences.ts';
import { openStreams } from './open-streams.ts';
import { drawsIn } from './sample-facts.ts';
import { messageSteps, recordedMessages, stepsOf } from './steps.ts';
import type { ComparedSample, RecordRef, SampleComparison } from './types.ts';

async function messagesInLog({ logFile, id, epoch }: ComparedSample): Promise<HarnessMessage[]> {
  if (logFile)
    for await (const { messages } of loggedMessages(logFile, { id, epoch })) return messages;
  return [];
}

async function storyOf(sample: ComparedSample): Promise<Story> {
  const { record, seals } = sample;
  if (record === null) return { steps: messageSteps(await messagesInLog(sample)), draws: {} };
  const streams = await openStreams({ record, seals });
  const recorded = await recordedMessages(streams);
  const messages = recorded.length > 0 ? recorded : await messagesInLog(sample);
  return { steps: await stepsOf(streams, messages), draws: await drawsIn(streams) };
}

export async function compareHere(a: ComparedSample, b: ComparedSample): Promise<SampleComparison> {
  return differences(await storyOf(a), await storyOf(b));
}

export async function topologyHere(record: RecordRef): Promise<Plan | undefined> {
  const streams = await openStreams(record);
  return (await streams.lines('host', 'stages')).map(planIn).find(Boolean);
}
