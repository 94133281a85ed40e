import { ChevronDown, ChevronRight } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { formatDuration } from '../../core/base/quantities.ts';
import { ToneIcon } from '../ui/index.ts';
import type { Phase, RunState, Span } from './fold.ts';
import { outcomeLooks, phaseTitles } from './labels.ts';
import { useNow } from './use-now.ts';
import { layOutWaterfall, type WaterfallRow } from './waterfall.ts';

function Row({ row, onOpen }: { row: WaterfallRow; onOpen(span: Span): void }): ReactNode {
  const { span, leads, seconds, offset, width } = row;
  const { guest, recipe, image, script, check, challenge, error } = span.fields;
  const { tone, label } = outcomeLooks[span.outcome];
  const subject =
    recipe ??
    image ??
    [script, check, challenge].filter((one) => typeof one === 'string').join(' · ');
  return (
    <button
      type="button"
      className="run-stage"
      data-tone={tone}
      data-testid="stage"
      data-stage={span.stage}
      data-guest={guest}
      data-outcome={span.outcome}
      data-span={span.index}
      title={error ?? [guest, span.stage, subject].filter(Boolean).join(' ')}
      onClick={() => onOpen(span)}
    >
      <ToneIcon tone={tone} size={12} />
      <span className={`run-stage-guest truncate ${leads ? '' : 'run-stage-repeat'}`}>{guest}</span>
      <span className="truncate">
        {span.stage} <span className="faint">{subject}</span>
        <span className="visually-hidden">{label}</span>
      </span>
      <span className="run-stage-track">
        <span style={{ left: `${offset * 100}%`, width: `${width * 100}%` }} />
      </span>
      <span className="faint numeric">{seconds > 0 && formatDuration(seconds)}</span>
    </button>
  );
}

/** The span that a failure names, or else the latest still running. */
function spanOfInterest({ spans, failure }: RunState): Span | undefined {
  const failed = spans.filter((span) => span.outcome === 'fail');
  const named = failed.find((span) => span.fields.guest === failure?.details?.guest);
  return named ?? failed[0] ?? spans.findLast((span) => span.outcome === 'running');
}

export function Stages({
  state,
  onOpen,
}: {
  state: RunState;
  onOpen(span: Span): void;
}): ReactNode {
  const [folded, setFolded] = useState<Partial<Record<Phase, boolean>>>({});
  const scroller = useRef<HTMLDivElement>(null);
  const now = useNow(
    state.spans.some((span) => span.outcome === 'running'),
    500,
  );
  const interest = spanOfInterest(state)?.index;
  useEffect(() => {
    // Progress does not move it while someone is reading; a failure does.
    if (!state.failure && scroller.current?.matches(':hover')) return;
    scroller.current
      ?.querySelector(`[data-span="${interest}"]`)
      ?.scrollIntoView({ block: 'center' });
  }, [interest, state.failure]);
  const hasBooted = state.spans.some((span) => span.phase === 'boot');
  return (
    <div ref={scroller} className="scroll">
      {layOutWaterfall(state.spans, now).map(({ phase, seconds, rows }) => {
        const isBehind =
          phase === 'prepare' ? state.phase !== 'prepare' : phase === 'build' && hasBooted;
        const isFolded =
          folded[phase] ?? (isBehind && rows.every(({ span }) => span.outcome === 'ok'));
        const Chevron = isFolded ? ChevronRight : ChevronDown;
        return (
          <section key={phase}>
            <button
              type="button"
              className="run-phase"
              aria-expanded={!isFolded}
              onClick={() => setFolded({ ...folded, [phase]: !isFolded })}
            >
              <Chevron size={12} aria-hidden />
              {phaseTitles[phase]}
              <span className="count">{rows.length}</span>
              <span className="spacer" />
              <span className="numeric">{formatDuration(seconds)}</span>
            </button>
            {!isFolded && rows.map((row) => <Row key={row.span.index} row={row} onOpen={onOpen} />)}
          </section>
        );
      })}
    </div>
  );
}
