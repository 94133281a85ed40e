/**
 * Many samples as one thing. `use-eval.ts` follows an eval's rows and verdict, and `EvalPage.tsx`
 * puts its sentence and figures over a tab for each way to look at them. `grid/` is the first of
 * those. How a window has arranged an eval is in `arrangement.ts`.
 */
import { LayoutGrid, PanelLeft, Plus } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import type { EvalSummary } from '../../core/format/eval/stored.ts';
import { api } from '../api/client.ts';
import { follow } from '../api/follow.ts';
import { giveAnchors } from '../review/given-anchors.ts';
import { Button, EmptyState, IconButton, toastFailure } from '../ui/index.ts';
import { choosePath } from '../window/choose-path.ts';
import { useCommands, useViewIsActive } from '../window/commands.ts';
import { isFile, showEval, showReview, useNavigation } from '../window/navigation.ts';
import { readViewState, useViewState, writeViewState } from '../window/view-state.ts';
import { EvalList } from './EvalList.tsx';
import { EvalPage } from './EvalPage.tsx';
import { StartDialog } from './StartDialog.tsx';
import '../review/review.css';
import './evals.css';

const FILES = 'eval-files';
const MOST_FILES = 10;
const NO_FILES: string[] = [];
/** In a narrower window the grid needs the list's room. */
const ROOM_FOR_THE_LIST = 1100;

function useStoredEvals(): EvalSummary[] | undefined {
  const [evals, setEvals] = useState<EvalSummary[]>();
  const isActive = useViewIsActive();
  useEffect(() => {
    if (!isActive) return;
    return follow({ open: (signal) => api.evals.watch(undefined, { signal }), each: setEvals });
  }, [isActive]);
  return evals;
}

function noteFile(location: string): void {
  const files = readViewState<string[]>(FILES) ?? [];
  if (isFile(location) && !files.includes(location))
    writeViewState(FILES, [location, ...files].slice(0, MOST_FILES));
}

function openFile(): void {
  choosePath('file').then((path) => path && showEval(path), toastFailure);
}

export default function EvalsView(): ReactNode {
  const evals = useStoredEvals();
  const target = useNavigation((navigation) => navigation.evals);
  const [files] = useViewState(FILES, NO_FILES);
  const [isStarting, setStarting] = useViewState('eval-starting', false);
  const [hasList, setHasList] = useViewState('eval-list', innerWidth >= ROOM_FOR_THE_LIST);
  const isActive = useViewIsActive();
  const newest = evals?.[0]?.id;
  // Once shown, an eval stays shown: one started elsewhere only joins the list.
  useEffect(() => {
    if (target) noteFile(target.location);
    else if (newest) useNavigation.setState({ evals: { location: newest } });
  }, [target, newest]);
  // Only Review can ask by which route a key came.
  useEffect(() => {
    if (!target?.key) return;
    const { location, key } = target;
    giveAnchors(location, { publicKey: key.text, publicKeyFile: key.path });
    useNavigation.setState({ evals: { location } });
    showReview(location);
  }, [target]);
  const startNew = (): void => setStarting(true);
  useCommands([
    { id: 'evals.new', title: 'New eval…', run: startNew },
    { id: 'evals.open', title: 'Open an Inspect log or a sealed eval…', run: openFile },
  ]);
  const actions = (
    <>
      <Button variant="primary" onClick={startNew}>
        New eval…
      </Button>
      <Button onClick={openFile}>Open an Inspect log or a sealed eval…</Button>
    </>
  );
  const list = hasList && (
    <EvalList
      evals={evals ?? []}
      files={files}
      shown={target?.location}
      onNew={startNew}
      onOpen={openFile}
    />
  );
  const toggle = (
    <>
      <IconButton
        icon={PanelLeft}
        label="List of evals"
        pressed={hasList}
        style={{ order: -1 }}
        onClick={() => setHasList(!hasList)}
      />
      {!hasList && (
        <IconButton icon={Plus} label="New eval…" style={{ order: -1 }} onClick={startNew} />
      )}
    </>
  );
  return (
    <>
      {target && <EvalPage {...{ target, list, toggle }} evals={evals ?? []} />}
      {!target && evals?.length === 0 && (
        <EmptyState icon={LayoutGrid} title="No eval yet" actions={actions}>
          An eval is many plays of a challenge, planned beforehand and checked as one. Those of{' '}
          <code>range-studio run --samples</code> and of Inspect appear here as they run.
        </EmptyState>
      )}
      {isStarting && isActive && <StartDialog onClose={() => setStarting(false)} />}
    </>
  );
}
