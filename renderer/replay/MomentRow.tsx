import type { ComponentProps, ReactNode } from 'react';
import type { Moment } from '../../core/analysis/replay/types.ts';
import { Badge } from '../ui/index.ts';
import { useReplay } from './replay-state.ts';
import { offsetText } from './time-text.ts';

interface MomentRowProps extends ComponentProps<'button'> {
  moment: Pick<Moment, 'wall' | 'text'> & { citation?: { verified?: boolean } };
  /** Where it happened. */
  detail?: string;
}

export function MomentRow({ moment, detail, children, ...rest }: MomentRowProps): ReactNode {
  const start = useReplay(({ recording }) => recording.start);
  return (
    <button type="button" className="moment" title={moment.text} {...rest}>
      <time className="faint numeric">{offsetText(moment.wall - start, 1)}</time>
      <span>
        <span className="moment-text">{children ?? moment.text}</span>
        {detail && <small className="faint truncate">{detail}</small>}
        {moment.citation?.verified === false && <Badge tone="danger">unverified</Badge>}
      </span>
    </button>
  );
}
