import { basename, dirname } from 'node:path';
import { app, dialog, type MenuItemConstructorOptions as Item, Menu, shell } from 'electron';
import { preferenceEvents, readPreferences } from '../app/shell/preferences.ts';
import { askWindow } from '../app/shell/window-requests.ts';
import { toFailure } from '../core/base/errors.ts';
import { builtPath, shippedPath } from '../core/base/installation.ts';
import { copyToRangesFolder } from '../core/build/copy-example.ts';
import { type Example, listExamples } from '../core/storage/workspace/examples.ts';
import manifest from '../package.json' with { type: 'json' };

const MOST_RECENTS = 10;
const isMac = process.platform === 'darwin';
const separator: Item = { type: 'separator' };

/** The page binds the key itself, as it does in a browser; the menu only shows it. */
function command(label: string, id: string, accelerator?: string): Item {
  return {
    label,
    id,
    accelerator,
    registerAccelerator: false,
    click: () => askWindow({ command: id }),
  };
}

function recentItem(path: string): Item {
  // A lone ampersand would mark the next letter as the item's key.
  const label = `${basename(path)}  —  ${dirname(path)}`.replaceAll('&', '&&');
  return { label, click: () => askWindow({ open: path }) };
}

/** An installed example is read-only, so changing one starts with a copy. */
function exampleItem({ name }: Example): Item {
  const click = (): void =>
    void copyToRangesFolder(name).then(
      (open) => askWindow({ open }),
      (error) => {
        const { message, hint } = toFailure(error);
        dialog.showErrorBox(message, hint);
      },
    );
  return { label: name, id: `example:${name}`, click };
}

function fileMenu(examples: Example[], recents: string[]): Item[] {
  return [
    command('New Range…', 'studio.new'),
    { label: 'New from Example', submenu: examples.map(exampleItem) },
    separator,
    command('Open Folder…', 'studio.open', 'CmdOrCtrl+O'),
    command('Open File…', 'studio.open-file'),
    {
      label: 'Open Recent',
      id: 'recent',
      enabled: recents.length > 0,
      submenu: recents.map(recentItem),
    },
    separator,
    command('Save', 'design.save', 'CmdOrCtrl+S'),
    separator,
    { role: isMac ? 'close' : 'quit' },
  ];
}

function viewMenu(): Item[] {
  return [
    command('Command Palette…', 'studio.palette', 'CmdOrCtrl+K'),
    separator,
    ...['Design', 'Run', 'Replay', 'Review'].map((view) =>
      command(view, `studio.show-${view.toLowerCase()}`),
    ),
    separator,
    command('Switch Theme', 'studio.theme'),
    { role: 'zoomIn' },
    { role: 'zoomOut' },
    { role: 'resetZoom' },
    { role: 'togglefullscreen' },
    separator,
    { role: 'toggleDevTools' },
  ];
}

function helpMenu(): Item[] {
  const notices = app.isPackaged ? shippedPath : builtPath;
  return [
    { label: 'Documentation', click: () => void shell.openPath(shippedPath('docs')) },
    {
      label: 'Third-Party Notices',
      click: () => void shell.openPath(notices('THIRD-PARTY-NOTICES.txt')),
    },
    ...(isMac ? [] : [separator, { role: 'about' } as const]),
  ];
}

function setMenu(examples: Example[], recents: string[]): void {
  const template: Item[] = [
    ...(isMac ? [{ role: 'appMenu' } as const] : []),
    { label: 'File', submenu: fileMenu(examples, recents) },
    { role: 'editMenu' },
    { label: 'View', submenu: viewMenu() },
    ...(isMac ? [{ role: 'windowMenu' } as const] : []),
    { role: 'help', submenu: helpMenu() },
  ];
  Menu.setApplicationMenu(Menu.buildFromTemplate(template));
}

/** Also keeps the recent items current, here and in the Dock or the taskbar. */
export async function installMenu(): Promise<void> {
  app.setAboutPanelOptions({
    applicationName: manifest.productName,
    applicationVersion: manifest.version,
    copyright: `MIT licence. Electron ${process.versions.electron}.`,
    iconPath: shippedPath('packaging', 'icons', '128x128.png'),
  });
  const [{ ranges }, preferences] = await Promise.all([listExamples(), readPreferences()]);
  const show = ({ recents }: typeof preferences): void =>
    setMenu(
      ranges,
      recents.slice(0, MOST_RECENTS).map(({ path }) => path),
    );
  show(preferences);
  preferenceEvents.on('changed', (after, { opened, forget }) => {
    if (opened) app.addRecentDocument(opened.path);
    if (opened || forget) show(after);
  });
}
