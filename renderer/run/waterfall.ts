import type { Phase, Span } from './fold.ts';

export interface WaterfallRow {
  span: Span;
  /** Whether it is the first row of its guest. */
  leads: boolean;
  seconds: number;
  /** Shares of the phase's length, from 0 to 1. */
  offset: number;
  width: number;
}

export interface WaterfallPhase {
  phase: Phase;
  seconds: number;
  rows: WaterfallRow[];
}

function layOutPhase(phase: Phase, spans: Span[], now: number): WaterfallPhase {
  const endOf = (span: Span): number => Math.max(span.start, span.end ?? now);
  const start = Math.min(...spans.map((span) => span.start));
  const seconds = Math.max(...spans.map(endOf)) - start;
  const firstOfGuest = (span: Span): Span =>
    (span.fields.guest && spans.find((other) => other.fields.guest === span.fields.guest)) || span;
  const rows = spans
    .map((span) => ({ span, first: firstOfGuest(span) }))
    .sort((a, b) => a.first.index - b.first.index)
    .map(({ span, first }) => ({
      span,
      leads: span === first,
      seconds: endOf(span) - span.start,
      offset: (span.start - start) / (seconds || 1),
      width: (endOf(span) - span.start) / (seconds || 1),
    }));
  return { phase, seconds, rows };
}

/**
 * Each phase on its own scale, so that an hour's run does not flatten a five-second boot. A guest's
 * stages stay together, in their order.
 */
export function layOutWaterfall(spans: Span[], now: number): WaterfallPhase[] {
  // These only mark the end of a boot, which its own bar shows.
  const shown = spans.filter(
    ({ stage, outcome }) => !['readiness', 'ready'].includes(stage) || outcome === 'fail',
  );
  return [...new Set(shown.map((span) => span.phase))].map((phase) =>
    layOutPhase(
      phase,
      shown.filter((span) => span.phase === phase),
      now,
    ),
  );
}
