import { appendFileSync } from 'node:fs';
import { StudioError, toFailure } from '../base/errors.ts';
import { runPath } from '../base/state-paths.ts';
import type { RunEvent, RunEventBody } from '../format/run/events.ts';
import type { StageFields } from '../format/streams/stages.ts';
import type { Reporter } from './run-context.ts';

/** How much of each log the studio shows. Recipe logs and the record hold the rest. */
const SHOWN_LOG_CHARACTERS = 2 ** 21;

/** Adds an event to a run's log. A full disk loses the event and must not stop the run. */
export function appendEvent(id: string, body: RunEventBody, wall = Date.now() / 1000): RunEvent {
  const event = { ...body, wall };
  try {
    const line = `${JSON.stringify(event)}\n`;
    appendFileSync(runPath(id, 'events.jsonl'), line);
    if (event.type === 'stage') appendFileSync(runPath(id, 'stages.jsonl'), line);
  } catch {}
  return event;
}

/** A reporter that writes a run's event log and tells a listener. */
export function eventLog(
  id: string,
  signal: AbortSignal,
  listener: (event: RunEvent) => void,
): Reporter {
  const shown = new Map<string, number>();

  function emit(body: RunEventBody): void {
    if (body.type !== 'log') {
      listener(appendEvent(id, body));
      return;
    }
    const key = `${body.source}/${body.name}`;
    const before = shown.get(key) ?? 0;
    if (before > SHOWN_LOG_CHARACTERS) return;
    shown.set(key, before + body.text.length);
    const cut =
      before + body.text.length > SHOWN_LOG_CHARACTERS ? '\n[The rest is not shown here.]\n' : '';
    listener(appendEvent(id, { ...body, text: body.text + cut }));
  }

  return stageReporter(signal, emit);
}

export function stageReporter(signal: AbortSignal, emit: Reporter['emit']): Reporter {
  async function stage<T>(
    name: string,
    given: StageFields,
    work: (fields: StageFields) => Promise<T>,
  ): Promise<T> {
    const started = performance.now();
    const fields = { ...given };
    emit({ type: 'stage', stage: name, status: 'start', fields: given });
    try {
      const result = await work(fields);
      const seconds = Math.round(performance.now() - started) / 1000;
      emit({ type: 'stage', stage: name, status: 'ok', fields: { ...fields, seconds } });
      return result;
    } catch (error) {
      const failure = toFailure(error);
      const details = { stage: name, guest: given.guest, ...failure.details };
      emit({
        type: 'stage',
        stage: name,
        status: 'fail',
        fields: {
          ...fields,
          error: failure.message,
          ...(failure.code === 'cancelled' && { interrupted: true }),
        },
      });
      throw new StudioError(failure.code, failure.message, failure.hint, { details, cause: error });
    }
  }

  return { signal, emit, stage };
}
