import { ListTree, Network } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ProcessKey } from '../../../core/analysis/story/types.ts';
import { Badge, Facts, FailureNotice, IconButton } from '../../ui/index.ts';
import { useAnswer } from '../ask.ts';
import { DetailPane } from '../DetailPane.tsx';
import { showPackets } from '../pick.ts';
import { useReplay, useReplayStore } from '../replay-state.ts';
import { offsetText } from '../time-text.ts';
import { ProcessLink } from './ProcessLink.tsx';
import './processes.css';

export function ProcessDetail({ process }: { process: ProcessKey }): ReactNode {
  const store = useReplayStore();
  const origin = useReplay(({ recording }) => recording.start);
  const { answer, failure } = useAnswer('process', process);
  const {
    name = '',
    line,
    start = origin,
    end,
    status,
    parent,
    command,
    filter,
    connected = 0,
  } = answer ?? {};
  const { connections = [], files = [] } = answer ?? {};
  const actions = (
    <>
      {filter && (
        <IconButton
          icon={Network}
          label="Show its packets"
          onClick={() => showPackets(store, filter)}
        />
      )}
      <IconButton
        icon={ListTree}
        label="Show it in the tree"
        onClick={() =>
          store.setState({
            list: 'processes',
            treeGuest: process.guest,
            ...(answer?.isHelper && { showsHelpers: true }),
          })
        }
      />
    </>
  );
  return (
    <DetailPane
      what="Process"
      title={`${name} on ${process.guest}`}
      actions={actions}
      citation={answer?.citation}
    >
      {failure && <FailureNotice failure={failure} />}
      <div className="scroll process-detail">
        {line && <pre>{line}</pre>}
        <Facts
          facts={{
            PID: process.pid,
            'User id': answer?.uid,
            Started: offsetText(start - origin),
            Ended: end && `${offsetText(end - origin)}, with status ${status}`,
            Parent: parent && <ProcessLink row={parent} />,
            'Comes from': answer?.isHelper
              ? "Range Studio's own work"
              : command && (
                  <>
                    <code>{command.text}</code>{' '}
                    {command.basis === 'inferred' && <Badge tone="warn">inferred</Badge>}
                  </>
                ),
            Opened: [...new Set(files.map(({ path }) => path))].join(', '),
          }}
        />
        {connections.length > 0 && <h3>Connections</h3>}
        <ul>
          {connections.map(({ wall, text, filter, peer }) => (
            <li key={`${wall} ${text}`}>
              {filter ? (
                <button
                  type="button"
                  className="link"
                  title="Show its packets"
                  onClick={() => showPackets(store, filter)}
                >
                  {text}
                </button>
              ) : (
                text
              )}
              {peer && (
                <span className="faint">
                  with <ProcessLink row={peer} />
                </span>
              )}
            </li>
          ))}
        </ul>
        {connected > connections.length && (
          <p className="faint">And {connected - connections.length} more.</p>
        )}
      </div>
    </DetailPane>
  );
}
