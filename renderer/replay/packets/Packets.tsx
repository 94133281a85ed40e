import { Ellipsis, X } from 'lucide-react';
import { type ReactNode, useEffect, useId, useState } from 'react';
import { useShallow } from 'zustand/react/shallow';
import { formatCount } from '../../../core/base/quantities.ts';
import { bridge } from '../../api/client.ts';
import {
  Button,
  EmptyState,
  FailureNotice,
  Form,
  MenuButton,
  SearchField,
  Spinner,
  Tabs,
} from '../../ui/index.ts';
import { useAnswer } from '../ask.ts';
import { exportPackets, openInWireshark } from '../exports.ts';
import { ProcessTree, TreeActions } from '../processes/ProcessTree.tsx';
import { selectionOf, selectRange, useReplay, useReplayStore } from '../replay-state.ts';
import { offsetText } from '../time-text.ts';
import { ConversationList } from './ConversationList.tsx';
import { PacketList } from './PacketList.tsx';
import './packets.css';

function FilterField({ invalid }: { invalid: boolean }): ReactNode {
  const store = useReplayStore();
  const filter = useReplay((state) => state.filter);
  const [text, setText] = useState(filter);
  const names = useId();
  useEffect(() => setText(filter), [filter]);
  const word = /[\w.]*$/.exec(text)?.[0] ?? '';
  const known =
    useAnswer('fieldNames', /^[a-z].{1,99}$/.test(word) ? { start: word } : undefined).answer ?? [];
  const endings = known.filter((name) => name.startsWith(word) && name !== word);
  return (
    <Form className="packet-filter" onSubmit={() => store.setState({ filter: text })}>
      <SearchField
        mono
        label="Display filter"
        placeholder="Filter, such as tcp.port == 22"
        list={names}
        value={text}
        aria-invalid={invalid && text === filter}
        onValue={(value) => {
          setText(value);
          if (value === '') store.setState({ filter: '' });
        }}
      />
      <datalist id={names}>
        {endings.map((name) => (
          <option key={name} value={text + name.slice(word.length)} />
        ))}
      </datalist>
    </Form>
  );
}

function RangeChip(): ReactNode {
  const store = useReplayStore();
  const within = useReplay((state) => state.within);
  const command = useReplay((state) => state.command);
  const start = useReplay(({ recording }) => recording.start);
  if (!within) return null;
  const times = `${offsetText(within.from - start)} – ${offsetText(within.to - start)}`;
  return (
    <Button
      size="small"
      className="packet-range"
      title={`${times}. Click to show all packets.`}
      onClick={() => selectRange(store)}
    >
      <span className="truncate">{command ? `After ${command.text}` : times}</span>
      <X size={12} aria-label="Clear the span" />
    </Button>
  );
}

export function Packets(): ReactNode {
  const store = useReplayStore();
  const recording = useReplay((state) => state.recording);
  const selection = useReplay(useShallow(selectionOf));
  const { filter, canaries, within } = selection;
  const tab = useReplay(({ list }) => list);
  const setTab = (list: typeof tab): void => store.setState({ list });
  const { answer, failure, busy } = useAnswer('locate', { ...selection, wall: 0 });
  const total = answer?.total;
  const items = [
    { label: 'Export as pcapng', run: () => exportPackets(store) },
    ...(bridge ? [{ label: 'Open in Wireshark', run: () => openInWireshark(store) }] : []),
    {
      label: `Show ${formatCount(recording.canaries, 'canary frame')}`,
      checked: canaries,
      disabled: recording.canaries === 0,
      run: () => store.setState({ canaries: !canaries }),
    },
  ];
  const actions = (
    <>
      <RangeChip />
      <FilterField invalid={failure !== undefined} />
      <span className="packet-total faint numeric" data-testid="packet-total">
        {busy && recording.progress === undefined ? (
          <Spinner size={12} />
        ) : (
          total !== undefined && formatCount(total, 'packet')
        )}
      </span>
      <MenuButton icon={Ellipsis} label="Packet actions" items={items} />
    </>
  );
  const tabs = [
    { id: 'packets', label: 'Packets' },
    { id: 'conversations', label: 'Conversations' },
    ...(recording.lanes.some(({ kind }) => kind === 'exec')
      ? [{ id: 'processes', label: 'Processes' } as const]
      : []),
  ] as const;

  function body(): ReactNode {
    if (tab === 'processes') return <ProcessTree />;
    if (failure)
      return (
        <div className="scroll packet-failure">
          <FailureNotice failure={failure} />
        </div>
      );
    if (total === undefined) return null;
    if (total === 0 && !filter && !within) return <EmptyState title="No traffic was captured" />;
    if (total === 0)
      return (
        <EmptyState title="No packet matches">
          Clear the {filter ? 'filter' : 'span'} to see more.
        </EmptyState>
      );
    if (tab === 'packets') return <PacketList selection={selection} total={total} />;
    return <ConversationList selection={selection} onPick={() => setTab('packets')} />;
  }

  return (
    <div
      className="pane packets"
      data-segments={recording.lanes.filter(({ kind }) => kind === 'segment').length > 1}
    >
      <Tabs
        label="Traffic"
        tabs={[...tabs]}
        value={tab}
        onChange={(id) => setTab(id)}
        actions={tab === 'processes' ? <TreeActions /> : actions}
      >
        {body()}
        {tab !== 'processes' && !recording.dissects && (
          <p className="packet-note muted">
            Install Wireshark, for its <code>sharkd</code>, to see what TCP and UDP carry and to
            filter on it.
          </p>
        )}
        {tab === 'conversations' && recording.undecoded > 0 && (
          <p className="packet-note muted">
            The conversations inside {formatCount(recording.undecoded, 'packet')} are not listed:
            they are tunnelled, cut short or of another kind.
          </p>
        )}
      </Tabs>
    </div>
  );
}
