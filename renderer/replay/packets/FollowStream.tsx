import { type ReactNode, useState } from 'react';
import { formatBytes, formatCount } from '../../../core/base/quantities.ts';
import { Badge, Button, Dialog, FailureNotice, Spinner } from '../../ui/index.ts';
import { useAnswer } from '../ask.ts';
import { fromBase64 } from '../exports.ts';
import { seek, useReplay, useReplayStore } from '../replay-state.ts';
import { offsetText } from '../time-text.ts';
import { Hex } from './Hex.tsx';

const MOST_TURNS = 1000;

function readable(bytes: Uint8Array): string {
  return new TextDecoder()
    .decode(bytes)
    .replace(/\r\n/g, '\n')
    .replace(/[^\P{C}\n\t]|\ufffd/gu, '·');
}

function StreamDialog({ flow }: { flow: number }): ReactNode {
  const store = useReplayStore();
  const start = useReplay(({ recording }) => recording.start);
  const { answer: stream, failure } = useAnswer('follow', { flow });
  const [asHex, setAsHex] = useState(false);
  const close = (): void => store.setState({ flow: undefined });
  const footer = (
    <>
      <Button onClick={() => setAsHex(!asHex)}>{asHex ? 'Show as text' : 'Show as hex'}</Button>
      <Button variant="primary" onClick={close}>
        Close
      </Button>
    </>
  );
  return (
    <Dialog
      title={stream ? `${stream.client} ↔ ${stream.server}` : 'Follow stream'}
      width={820}
      onClose={close}
      footer={footer}
    >
      {failure ? <FailureNotice failure={failure} /> : !stream && <Spinner />}
      {stream?.unverified && <Badge tone="danger">Unverified: some of it is past a break</Badge>}
      <div className="stream">
        {stream?.parts.length === 0 && <p className="muted">Neither end sent any data.</p>}
        {stream?.parts
          .slice(0, MOST_TURNS)
          .map(({ fromClient, wall, missing, bytes: encoded }, turn) => {
            const bytes = fromBase64(encoded);
            return (
              // biome-ignore lint/suspicious/noArrayIndexKey: turns are only ever added at the end.
              <div key={turn} className="stream-turn" data-client={fromClient}>
                <button
                  type="button"
                  className="faint"
                  title="Go to this moment"
                  onClick={() => {
                    close();
                    seek(store, wall);
                  }}
                >
                  {`From ${fromClient ? stream.client : stream.server}`} ·{' '}
                  {offsetText(wall - start)} · {formatBytes(bytes.length)}
                </button>
                {missing > 0 && (
                  <Badge tone="warn">{formatCount(missing, 'byte')} not captured before this</Badge>
                )}
                {asHex ? <Hex bytes={bytes} width={16} /> : <pre>{readable(bytes)}</pre>}
              </div>
            );
          })}
        {stream && (stream.truncated || stream.parts.length > MOST_TURNS) && (
          <p className="muted">The stream goes on. Export its packets to read the rest.</p>
        )}
      </div>
    </Dialog>
  );
}

export function FollowStream(): ReactNode {
  const flow = useReplay((state) => state.flow);
  return flow !== undefined && <StreamDialog flow={flow} />;
}
