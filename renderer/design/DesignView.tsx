import { lazy, type ReactNode, Suspense, useEffect, useState } from 'react';
import { useShallow } from 'zustand/react/shallow';
import type { Failure } from '../../core/base/errors.ts';
import { failureOf } from '../../core/base/remote-failure.ts';
import { api } from '../api/client.ts';
import { follow } from '../api/follow.ts';
import { Button, EmptyState, FailureNotice, toast } from '../ui/index.ts';
import { type Navigation, showDesign, useNavigation } from '../window/navigation.ts';
import { shortPath } from '../window/session.ts';
import { Split, ViewLayout } from '../window/ViewLayout.tsx';
import { Canvas } from './canvas/Canvas.tsx';
import { DesignToolbar } from './DesignToolbar.tsx';
import { Notices } from './Notices.tsx';
import { Inspector } from './panels/Inspector.tsx';
import { BottomPanel, PanelStrip } from './panels/Panels.tsx';
import { StepChooser } from './path/StepChooser.tsx';
import { useProofWatch } from './path/use-proof.ts';
import { NewRange } from './start/NewRange.tsx';
import { openRange, relist, showFile } from './state/files.ts';
import { catchUp } from './state/open-copy.ts';
import { useDesign } from './state/store.ts';
import { FileTabs } from './yaml/FileTabs.tsx';
import './design.css';
import './canvas/canvas.css';
import './inspector/inspector.css';
import './challenges/challenges.css';
import './panels/panels.css';
import './path/path.css';
import './start/start.css';

const ImportRange = lazy(() => import('./start/ImportRange.tsx'));

type Request = NonNullable<Navigation['design']>;

interface Outcome {
  path: string;
  foreign?: string;
  failure?: Failure;
}

async function open({ path, file, line }: Request): Promise<Outcome | undefined> {
  try {
    const { foreign, keptAt } = await openRange(path);
    if (keptAt) {
      showDesign(keptAt);
      toast(`You are editing a copy, in ${shortPath(keptAt)}. To edit the original, use Open.`, {
        tone: 'info',
      });
      return undefined;
    }
    const { folder, names } = useDesign.getState().range;
    const inFolder = file?.startsWith(folder)
      ? file.slice(folder.length + 1).replaceAll('\\', '/')
      : file;
    if (!foreign && (file || line))
      await showFile(inFolder ?? names.range, line ? { line, col: 1 } : undefined);
    return { path, foreign };
  } catch (error) {
    return { path, failure: failureOf(error) };
  }
}

function useOutsideChanges(): void {
  const definition = useDesign((state) => state.range.definition);
  const files = useDesign(useShallow((state) => Object.keys(state.saved)));
  useEffect(
    () =>
      follow({
        open: (signal) => api.drafts.watchRange({ definition, files }, { signal }),
        each: catchUp,
      }),
    [definition, files],
  );
  useEffect(() => {
    window.addEventListener('focus', relist);
    return () => window.removeEventListener('focus', relist);
  }, []);
}

function Editor(): ReactNode {
  const sides = useDesign((state) => state.sides);
  const panel = useDesign((state) => state.panel);
  const step = useDesign((state) => state.stepLine);
  useOutsideChanges();
  useProofWatch();
  return (
    <div className="pane">
      <DesignToolbar />
      <Notices />
      <ViewLayout
        id="design"
        inspector={<Inspector />}
        bottom={panel && <BottomPanel name={panel} />}
        sizes={{ inspector: '22%' }}
      >
        <Split
          id="design-sides"
          panes={[
            { id: 'canvas', content: sides !== 'text' && <Canvas />, minSize: 240 },
            {
              id: 'text',
              content: sides !== 'canvas' && <FileTabs />,
              size: sides === 'both' ? '40%' : undefined,
              minSize: 200,
            },
          ]}
        />
      </ViewLayout>
      <PanelStrip />
      {step && (
        <StepChooser line={step} onClose={() => useDesign.setState({ stepLine: undefined })} />
      )}
    </div>
  );
}

export default function DesignView(): ReactNode {
  const request = useNavigation((navigation) => navigation.design);
  const [outcome, setOutcome] = useState<Outcome>();
  useEffect(() => {
    let isWanted = true;
    if (request) void open(request).then((opened) => isWanted && setOutcome(opened));
    return () => {
      isWanted = false;
    };
  }, [request]);

  if (!request) return <NewRange />;
  if (outcome?.path !== request.path) return null;
  if (outcome.failure) {
    return (
      <EmptyState
        title="This range could not be opened"
        actions={<Button onClick={() => showDesign()}>Start a new range</Button>}
      >
        <FailureNotice failure={outcome.failure} />
      </EmptyState>
    );
  }
  return outcome.foreign ? (
    <Suspense>
      <ImportRange path={outcome.foreign} />
    </Suspense>
  ) : (
    <Editor />
  );
}
