import { setTimeout } from 'node:timers/promises';
import { toFailure } from '../../base/errors.ts';
import { postToParent, serveParent } from '../../base/side-process.ts';
import { RECORD_CHANGED } from './checked-file.ts';
import { loadRecording } from './load-recording.ts';
import type { WorkerMessage, WorkerRequest } from './open-recording.ts';
import type { Recording } from './recording.ts';
import type { LoadOptions } from './types.ts';

const PROGRESS_EVERY_MS = 100;
const LOOK_EVERY_MS = 500;
/** A long live record is slow to check, and must leave the process mostly free to answer. */
const REST_PER_WORK = 4;

const post = (message: WorkerMessage): void => postToParent(message);
let recording: Recording | undefined;

async function answer({ ticket, method, input }: WorkerRequest): Promise<void> {
  try {
    post({ type: 'answer', ticket, answer: await recording?.[method](input as never) });
  } catch (error) {
    const failure = toFailure(error);
    post({ type: 'answer', ticket, failure });
    // The verdict that is on the screen is no longer true.
    if (failure.code === RECORD_CHANGED) post({ type: 'failure', failure });
  }
}

async function run({ location, ...options }: LoadOptions & { location: string }): Promise<void> {
  let lastProgress = performance.now();
  const loaded = await loadRecording(location, {
    ...options,
    onProgress(progress) {
      if (performance.now() - lastProgress < PROGRESS_EVERY_MS) return;
      lastProgress = performance.now();
      post({ type: 'progress', progress });
    },
    onPartial(partial, progress) {
      recording = partial;
      post({ type: 'summary', summary: { ...partial.summary(), progress } });
    },
  });
  recording = loaded.recording;
  post({ type: 'summary', summary: recording.summary() });
  for (let rest = 0; loaded.reader && !loaded.reader.isSealed; ) {
    await setTimeout(Math.max(LOOK_EVERY_MS, rest));
    const started = performance.now();
    if (await loaded.reader.hasGrown()) {
      await loaded.reader.read();
      post({ type: 'summary', summary: recording.summary() });
    }
    rest = (performance.now() - started) * REST_PER_WORK;
  }
}

serveParent(run, answer);
