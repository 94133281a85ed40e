import { Menu, type MenuItemConstructorOptions } from 'electron';
import { askWindow } from '../app/shell/window-requests.ts';

/** The page binds the key itself, as it does in a browser; the menu only shows it. */
function command(label: string, id: string, accelerator?: string): MenuItemConstructorOptions {
  return {
    label,
    id,
    accelerator,
    registerAccelerator: false,
    click: () => askWindow({ command: id }),
  };
}

export function installMenu(): void {
  const isMac = process.platform === 'darwin';
  const separator = { type: 'separator' } as const;
  const template: MenuItemConstructorOptions[] = [
    ...(isMac ? [{ role: 'appMenu' } as const] : []),
    {
      label: 'File',
      submenu: [
        command('New Range…', 'studio.new'),
        command('Open Folder…', 'studio.open', 'CmdOrCtrl+O'),
        command('Open File…', 'studio.open-file'),
        separator,
        { role: isMac ? 'close' : 'quit' },
      ],
    },
    { role: 'editMenu' },
    {
      label: 'View',
      submenu: [
        command('Command Palette…', 'studio.palette', 'CmdOrCtrl+K'),
        command('Switch Theme', 'studio.theme'),
        separator,
        { role: 'zoomIn' },
        { role: 'zoomOut' },
        { role: 'resetZoom' },
        { role: 'togglefullscreen' },
        separator,
        { role: 'toggleDevTools' },
      ],
    },
    ...(isMac ? [{ role: 'windowMenu' } as const] : []),
  ];
  Menu.setApplicationMenu(Menu.buildFromTemplate(template));
}
