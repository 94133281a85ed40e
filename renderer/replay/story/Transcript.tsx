import { useVirtualizer } from '@tanstack/react-virtual';
import { Bot } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { countUntil, seriesOf } from '../../../core/analysis/series.ts';
import type { Message } from '../../../core/analysis/story/types.ts';
import { formatCount } from '../../../core/base/quantities.ts';
import { Badge, FailureNotice } from '../../ui/index.ts';
import { useAnswer } from '../ask.ts';
import { goToMoment, useReplay, useReplayStore } from '../replay-state.ts';
import { offsetText } from '../time-text.ts';

const ROLES: Record<string, string> = {
  system: 'System',
  user: 'Task',
  assistant: 'Model',
  tool: 'Result',
};

function MessageRow({
  message,
  isCurrent,
  isAhead,
}: {
  message: Message;
  isCurrent: boolean;
  isAhead: boolean;
}): ReactNode {
  const store = useReplayStore();
  const start = useReplay(({ recording }) => recording.start);
  const { wall, role, text, reasoning, calls, citation } = message;
  const whole = [reasoning, text, ...calls.map((call) => `${call.name}: ${call.text}`)]
    .filter(Boolean)
    .join('\n');
  return (
    <button
      type="button"
      className="message"
      data-testid="message"
      data-role={role}
      data-ahead={isAhead}
      aria-current={isCurrent || undefined}
      onClick={() =>
        goToMoment(store, { lane: 'harness', kind: 'message', wall, text: whole, citation })
      }
    >
      <small className="faint">
        <b>{Object.hasOwn(ROLES, role) ? ROLES[role] : role}</b>{' '}
        <time className="numeric">{offsetText(wall - start, 1)}</time>
        {!citation.verified && <Badge tone="danger">unverified</Badge>}
      </small>
      {reasoning && <i className="muted">{reasoning}</i>}
      {text && <span>{text}</span>}
      {calls.map((call, place) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: two calls can be alike.
        <code key={place}>
          <span className="faint">{call.name}</span> {call.text}
        </code>
      ))}
    </button>
  );
}

/** What the model was told and said. It follows the playhead. */
export function Transcript(): ReactNode {
  const { answer, failure } = useAnswer('transcript', {});
  const messages = answer?.rows ?? [];
  const current = useReplay(({ wall }) => countUntil(seriesOf(messages), wall) - 1);
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: messages.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => 64,
    overscan: 5,
    useFlushSync: false,
  });
  useEffect(() => {
    if (current >= 0) list.scrollToIndex(current);
  }, [list, current]);
  return (
    <section className="pane" aria-label="Transcript">
      <div className="tabs replay-bar">
        <Bot size={14} className="faint" aria-hidden />
        <h2 className="truncate spacer">Transcript</h2>
        {answer && answer.total > messages.length && (
          <span className="faint truncate">
            The first {formatCount(messages.length, 'message')}. Search finds the rest.
          </span>
        )}
      </div>
      {failure && <FailureNotice failure={failure} />}
      <div className="scroll" ref={scroller}>
        <div style={{ position: 'relative', height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ index, start: top }) => (
            <div
              key={index}
              data-index={index}
              ref={list.measureElement}
              style={{ position: 'absolute', top, width: '100%' }}
            >
              <MessageRow
                message={messages[index] as Message}
                isCurrent={index === current}
                isAhead={index > current}
              />
            </div>
          ))}
        </div>
      </div>
    </section>
  );
}
