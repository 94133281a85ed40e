import { RPCHandler } from '@orpc/server/message-port';
import { type BrowserWindow, dialog, type MessagePortMain, shell } from 'electron';
import type { Host } from '../app/api/procedure.ts';
import { router } from '../app/api/router.ts';

const rpc = new RPCHandler(router);

/** Answers the calls that a window makes through a port. */
export function hostApi(
  port: MessagePortMain,
  window: BrowserWindow,
  launch: Pick<Host, 'initialPath' | 'drawn'>,
): void {
  const host: Host = {
    ...launch,
    shell: 'electron',
    async choosePath(kind) {
      const properties = [
        kind === 'folder' ? 'openDirectory' : 'openFile',
        'createDirectory',
      ] as const;
      return (await dialog.showOpenDialog(window, { properties: [...properties] })).filePaths[0];
    },
    reveal: (path) => shell.showItemInFolder(path),
  };
  rpc.upgrade(port, { context: { host } });
  port.start();
}
