import type { RunEventBody } from '../format/run/events.ts';
import type { StageFields } from '../format/streams/stages.ts';
import type { Engine } from './docker/engine/connect.ts';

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

/** What every step that touches the engine is handed. */
export interface RunContext extends Reporter {
  engine: Engine;
  /** Put on everything created, so that teardown needs no file. */
  labels: Record<string, string>;
}
