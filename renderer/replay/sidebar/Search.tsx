import type { ReactNode } from 'react';
import { formatCount } from '../../../core/base/quantities.ts';
import { FailureNotice, SearchField } from '../../ui/index.ts';
import { Marked } from '../../ui/Marked.tsx';
import { useAnswer } from '../ask.ts';
import { MomentRow } from '../MomentRow.tsx';
import { goToMoment, useReplay, useReplayStore } from '../replay-state.ts';

export function Search({
  text,
  onChange,
}: {
  text: string;
  onChange(text: string): void;
}): ReactNode {
  const store = useReplayStore();
  const { answer, query, failure, busy } = useAnswer('search', text ? { text } : undefined);
  const searches = useReplay((state) => state.searches);
  const found =
    answer &&
    `${answer.total > answer.rows.length ? 'The first ' : ''}${formatCount(answer.rows.length, 'line')}`;
  return (
    <>
      <div className="sidebar-head">
        <SearchField
          key={searches}
          autoFocus
          label="Search everything"
          maxLength={1000}
          value={text}
          onValue={onChange}
        />
        <small className="faint" role="status">
          {busy ? 'Searching…' : found}
        </small>
      </div>
      {failure && <FailureNotice failure={failure} />}
      <div className="scroll moments">
        {answer?.rows.map((hit, place) => (
          <MomentRow
            // biome-ignore lint/suspicious/noArrayIndexKey: two hits can be alike in every way.
            key={place}
            moment={hit}
            detail={hit.lane}
            data-testid="search-hit"
            onClick={() => goToMoment(store, hit)}
          >
            <Marked line={hit.text} sought={query?.text ?? ''} />
          </MomentRow>
        ))}
      </div>
    </>
  );
}
