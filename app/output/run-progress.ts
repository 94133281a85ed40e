import { stripVTControlCharacters } from 'node:util';
import type { RunEventBody } from '../../core/format/run/events.ts';
import type { StageFields } from '../../core/format/streams/stages.ts';
import { printable, progress } from './print.ts';

const STAGE_WIDTH = 16;
/** Only these take long enough for their start to be news. */
const SLOW_STAGES = new Set(['image', 'queue', 'pod', 'recipe', 'capture', 'behavioral']);
const IMAGE_MILESTONE = /^(I: |Fetched |\d+ upgraded|.*mmdebstrap\.$|.*Pull complete)/;

function describe({ error, ...fields }: StageFields): string {
  return Object.entries(fields)
    .filter(([, value]) => value !== null && value !== undefined)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, value]) => `${key}=${key === 'digest' ? String(value).slice(7, 19) : value}`)
    .join('  ');
}

function linesOf(event: RunEventBody): [stage: string, text: string][] {
  if (event.type === 'notice') return [['notice', event.message]];
  if (event.type === 'interruption') {
    const { failure } = event;
    return [
      ['remote', failure ? `${failure.message} ${failure.hint}` : 'Following the run again.'],
    ];
  }
  if (event.type === 'verification') {
    const { ok, kind, guest, name, observed } = event.result;
    return [['verify', `${ok ? 'ok' : 'FAILED'}  ${kind} ${guest}/${name}  (${observed})`]];
  }
  if (event.type === 'log' && event.source === 'image') {
    const lines = stripVTControlCharacters(event.text).split(/\r?\n/);
    return lines
      .filter((line) => IMAGE_MILESTONE.test(line))
      .map((line) => ['image', `${event.name}: ${line}`]);
  }
  if (event.type !== 'stage' || event.stage === 'readiness') return [];
  const { stage, status, fields } = event;
  if (status === 'start')
    return SLOW_STAGES.has(stage) ? [[stage, `${describe(fields)}  started`]] : [];
  if (fields.interrupted) return [[stage, `${describe(fields)}  interrupted`]];
  return [[stage, status === 'ok' ? describe(fields) : `FAILED  ${fields.error}`]];
}

/** Prints a line for each stage's end, each verification and each notice. */
export function showProgress(event: RunEventBody): void {
  for (const [stage, text] of linesOf(event))
    progress(printable(`${stage.padEnd(STAGE_WIDTH)}${text}`));
}

/** Runs work that Ctrl-C cancels in good order. A second Ctrl-C leaves at once. */
export async function cancellable<T>(
  work: (signal: AbortSignal) => Promise<T>,
  farewell = 'Cancelling, and removing what was created…',
): Promise<T> {
  const controller = new AbortController();
  const signals = ['SIGINT', 'SIGTERM'] as const;
  const cancel = (): void => {
    progress(farewell);
    controller.abort();
  };
  for (const signal of signals) process.once(signal, cancel);
  try {
    return await work(controller.signal);
  } finally {
    for (const signal of signals) process.off(signal, cancel);
  }
}
