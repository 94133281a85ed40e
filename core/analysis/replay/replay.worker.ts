import { setTimeout } from 'node:timers/promises';
import { serveTask } from '../../base/task.ts';
import type { VerifyProgress } from '../../verify/report.ts';
import type { LoadOptions } from './load-recording.ts';
import { loadRecording } from './load-recording.ts';
import type { RecordingFunctions } from './open-recording.ts';
import type { Recording } from './recording.ts';
import type { Summary } from './types.ts';

const LOOK_EVERY_MS = 500;
/** A long live record is slow to check, and must leave the process mostly free to answer. */
const REST_PER_WORK = 4;

let recording: Recording | undefined;

serveTask<LoadOptions & { location: string }, VerifyProgress, Summary>(
  async ({ location, ...options }, onProgress, onResult) => {
    const loaded = await loadRecording(location, {
      ...options,
      onProgress,
      onPartial(partial, progress) {
        recording = partial;
        onResult({ ...partial.summary(), progress });
      },
    });
    recording = loaded.recording;
    let summary = recording.summary();
    for (let rest = 0, isNew = true; loaded.reader && !loaded.reader.isSealed; ) {
      if (isNew) onResult(summary);
      await setTimeout(Math.max(LOOK_EVERY_MS, rest));
      const started = performance.now();
      isNew = await loaded.reader.hasGrown();
      if (isNew) {
        await loaded.reader.read();
        summary = recording.summary();
      }
      rest = (performance.now() - started) * REST_PER_WORK;
    }
    return summary;
  },
  { ask: (method, input) => recording?.[method](input as never) } satisfies RecordingFunctions,
);
