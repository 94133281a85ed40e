import { app, type BrowserWindow, dialog, session } from 'electron';
import { hasEnded } from '../core/format/run/state.ts';
import { ownedRuns, stopOwnedRuns } from '../core/run/launch/owned-runs.ts';
import { draftsWritten } from '../core/storage/workspace/store-lock.ts';

function liveRanges(): string[] {
  return ownedRuns()
    .filter((run) => !hasEnded(run.status))
    .map((run) => run.range);
}

function question(message: string, detail: string, action: string): Electron.MessageBoxOptions {
  return { type: 'question', message, detail, buttons: [action, 'Cancel'], cancelId: 1 };
}

async function sealAndExit(): Promise<void> {
  try {
    // Edits made in the window's last moment are in its storage, or on their way to the disk.
    session.defaultSession.flushStorageData();
    await Promise.all([stopOwnedRuns(), draftsWritten()]);
    app.exit(0);
  } catch (error) {
    console.error(error);
    app.exit(1);
  }
}

/** Closing the window ends the app, but never before every range that it owns is sealed. */
export function guardQuitting(window: BrowserWindow): void {
  let asking = false;

  async function askThenSeal(ranges: string[]): Promise<void> {
    const { response } = await dialog.showMessageBox(
      window,
      question(
        `${ranges.join(', ')} ${ranges.length === 1 ? 'is' : 'are'} still up.`,
        'Quitting stops every range started here and seals its record.',
        'Stop, Seal and Quit',
      ),
    );
    if (response !== 0) return;
    await stopOwnedRuns();
    window.close();
  }

  window.on('close', (event) => {
    const ranges = liveRanges();
    if (ranges.length === 0) return;
    event.preventDefault();
    if (asking) return;
    asking = true;
    askThenSeal(ranges)
      .catch(sealAndExit)
      .finally(() => {
        asking = false;
      });
  });

  window.webContents.on('will-prevent-unload', (event) => {
    const unsaved = question('There are unsaved changes.', 'They will be lost.', 'Discard Changes');
    if (dialog.showMessageBoxSync(window, unsaved) === 0) event.preventDefault();
  });

  let exiting = false;
  const exit = (): void => {
    if (!exiting) void sealAndExit();
    exiting = true;
  };
  app.on('window-all-closed', exit);
  // Nobody may be there to answer a signal, so it seals without asking.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, exit);
}
