import { Bookmark, X } from 'lucide-react';
import type { ReactNode, Ref } from 'react';
import type { Finding } from '../../core/format/findings.ts';
import { Badge, IconButton, toastFailure } from '../ui/index.ts';
import { bookmark } from './bookmark.ts';
import { NOTHING_PICKED, useReplayStore } from './replay-state.ts';

interface DetailPaneProps {
  what: 'Packet' | 'Process' | 'Line';
  title: string;
  actions?: ReactNode;
  citation?: Finding['citation'] & { verified?: boolean };
  ref?: Ref<HTMLElement>;
  children: ReactNode;
}

/** The pane beside the stage, for one thing and the chunk that holds it. */
export function DetailPane({
  what,
  title,
  actions,
  citation,
  ref,
  children,
}: DetailPaneProps): ReactNode {
  const store = useReplayStore();
  const name = what.toLowerCase();
  return (
    <section className="pane packet-detail" aria-label={`${what} detail`} ref={ref}>
      <div className="tabs replay-bar">
        <h2 className="truncate spacer">{title}</h2>
        {actions}
        <IconButton
          icon={Bookmark}
          label={`Bookmark the ${name}`}
          onClick={() => bookmark(store).catch(toastFailure)}
        />
        <IconButton
          icon={X}
          label={`Close the ${name}`}
          onClick={() => store.setState(NOTHING_PICKED)}
        />
      </div>
      {children}
      {citation && (
        <p className="packet-citation" title={`SHA-256 ${citation.sha256}`}>
          {citation.verified !== undefined && (
            <Badge tone={citation.verified ? 'ok' : 'danger'}>
              {citation.verified ? 'verified' : 'unverified'}
            </Badge>
          )}
          <code className="truncate faint">
            {citation.stream}#{citation.seq} {citation.sha256}
          </code>
        </p>
      )}
    </section>
  );
}
