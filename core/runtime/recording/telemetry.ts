import { setTimeout as delay } from 'node:timers/promises';
import type { Collector } from '../../definition/collectors.ts';
import { messageOf } from '../../errors.ts';
import { now } from '../../evidence/clock.ts';
import type { RecordWriter } from '../../evidence/writer.ts';
import { LineBatch } from './line-batch.ts';
import type { Reader } from './telemetry-readers.ts';

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Exports one collector until the signal fires, then polls once more. It never throws. */
export async function exportTelemetry(
  writer: RecordWriter,
  { name, guest, poll_s }: Collector,
  read: Reader,
  signal: AbortSignal,
): Promise<void> {
  const stream = `telemetry/${name}`;
  const meta = new LineBatch(writer, `telemetry-meta/${name}`);
  let [poll, errors, isFailing, lastRead] = [0, 0, false, now()];

  async function pollOnce(): Promise<void> {
    const start = now();
    const line = { kind: 'poll', collector: name, guest, poll: ++poll, ...start };
    try {
      const { bytes, gap, fields } = await read();
      const span = { start: lastRead, end: now() };
      if (bytes.length > 0) writer.append(stream, bytes, span);
      if (gap) writer.gap(stream, gap, span);
      meta.add({ ...line, errors, ...fields });
      if (gap || isFailing) meta.flush();
      [isFailing, lastRead] = [false, start];
    } catch (error) {
      meta.add({
        ...line,
        errors: ++errors,
        outcome: 'error',
        error: messageOf(error).slice(0, 300),
      });
      if (isFailing) return;
      isFailing = true;
      writer.gap(stream, 'poll-failed', { start, end: now() });
      meta.flush();
    }
  }

  while (!signal.aborted) {
    await pollOnce();
    await delay(Math.min(poll_s * 1000, LONGEST_TIMER_MS), undefined, { signal }).catch(() => {});
  }
  await pollOnce();
  meta.flush();
}
