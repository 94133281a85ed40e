/** Verifies off the page's thread, which stays free to show progress and to stop it. */
import './without-eval.ts';
import { htmlReport, reportBody } from '../core/analysis/review/html-report.ts';
import { assessBatch, assessMember } from '../core/verify/words/assess.ts';
import { hashThrough } from './review/hashers.ts';
import { type ReviewRequest, review } from './review/review.ts';

const PROGRESS_EVERY_MS = 100;

export type Answer =
  | { type: 'progress'; step: string; bytes: number }
  /** The report to show, and as the two files that can be saved. */
  | { type: 'result'; sentence: string; body: string; html: string; json: string };

const answer = (message: Answer): void => postMessage(message);

addEventListener('message', async ({ data, ports }: MessageEvent<ReviewRequest>) => {
  hashThrough(ports);
  const totals = new Map<string, number>();
  let shownAt = 0;
  const parts = await review(data, (step, more) => {
    const bytes = (totals.get(step) ?? 0) + more;
    totals.set(step, bytes);
    if (performance.now() - shownAt < PROGRESS_EVERY_MS) return;
    shownAt = performance.now();
    answer({ type: 'progress', step, bytes });
  });
  const results = parts.map((part) => ({ ...assessMember(part), ...part }));
  const whole = parts[0] && parts.length === 1 ? assessMember(parts[0]) : assessBatch(parts);
  const json = JSON.stringify({ ...whole, results }, null, 2);
  answer({
    type: 'result',
    sentence: whole.sentence,
    body: reportBody(parts),
    html: htmlReport(parts),
    json,
  });
});
