import { Tooltip } from 'radix-ui';
import { type ReactNode, Suspense, useEffect, useRef } from 'react';
import { ConfirmHost } from '../ui/Dialog.tsx';
import { ErrorBoundary } from '../ui/ErrorBoundary.tsx';
import { Button, FailureNotice, Loading, Spinner } from '../ui/index.ts';
import { ToastHost } from '../ui/toasts.tsx';
import { ViewIsActive } from '../window/commands.ts';
import { useNavigation, type ViewName } from '../window/navigation.ts';
import { watchRuns } from '../window/runs-store.ts';
import { useSession } from '../window/session.ts';
import { ActivityRail } from './ActivityRail.tsx';
import { CommandPalette } from './CommandPalette.tsx';
import { ConnectionBanner } from './ConnectionBanner.tsx';
import { DropTarget } from './DropTarget.tsx';
import { showEngineChooser, useEngine } from './engine-status.ts';
import { PathPicker } from './PathPicker.tsx';
import { StatusBar } from './StatusBar.tsx';
import { dropStrayClicks } from './stray-clicks.ts';
import { useStudioCommands } from './studio-commands.ts';
import { views } from './views.ts';

function Views(): ReactNode {
  const current = useNavigation((navigation) => navigation.view);
  const visited = useRef(new Set<ViewName>()).current.add(current);
  return views
    .filter(({ name }) => visited.has(name))
    .map(({ name, title, Component }) => (
      <section key={name} className="view" aria-label={`${title} view`} hidden={name !== current}>
        <ViewIsActive value={name === current}>
          <ErrorBoundary>
            <Suspense fallback={<Loading />}>
              <Component />
            </Suspense>
          </ErrorBoundary>
        </ViewIsActive>
      </section>
    ));
}

function EngineBanner(): ReactNode {
  const { status } = useEngine();
  if (status?.state !== 'lost') return null;
  return (
    <div className="connection-banner" role="alert">
      <Spinner />
      <strong>{status.summary}. Reconnecting…</strong>
      <span className="spacer truncate">
        Any run there ends with a gap in its record, and is removed once the machine is back.
      </span>
      <Button size="small" onClick={() => showEngineChooser()}>
        Details
      </Button>
    </div>
  );
}

function Studio(): ReactNode {
  useStudioCommands();
  useEffect(dropStrayClicks, []);
  const drawn = useSession((session) => session.drawn);
  useEffect(() => (drawn ? watchRuns() : undefined), [drawn]);
  return (
    <>
      <EngineBanner />
      <div className="workbench">
        <ActivityRail />
        <main className="pane">
          <Views />
        </main>
      </div>
      <StatusBar />
      <CommandPalette />
      <PathPicker />
      <DropTarget />
    </>
  );
}

export function App(): ReactNode {
  const { ready, failure } = useSession();
  return (
    <Tooltip.Provider delayDuration={400}>
      <div className="pane">
        <ConnectionBanner />
        {failure && <FailureNotice failure={failure} />}
        <ErrorBoundary>{ready && <Studio />}</ErrorBoundary>
      </div>
      <ConfirmHost />
      <ToastHost />
    </Tooltip.Provider>
  );
}
