import type { RunEventBody } from '../format/run/events.ts';
import type { StageFields } from '../format/streams/stages.ts';

/** How the steps of a build or run say what they are doing, and learn of a cancel. */
export interface Reporter {
  signal: AbortSignal;
  emit(event: RunEventBody): void;
  /** Reports the work's start and end. The work may add fields to its closing line. */
  stage<T>(
    name: string,
    fields: StageFields,
    work: (fields: StageFields) => Promise<T>,
  ): Promise<T>;
}

/** One build or run: its name, and how its steps report. */
export interface RunContext extends Reporter {
  runId: string;
  project: string;
}
