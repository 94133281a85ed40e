import { create } from 'zustand';
import { api, bridge } from '../api/client.ts';
import { toastFailure } from '../ui/index.ts';
import { openPath } from './navigation.ts';

export type PathKind = 'folder' | 'file';

export const usePathRequest = create<{
  request?: { kind: PathKind; answer(path?: string): void };
}>(() => ({}));

/** Asks for a path on the API's machine: natively on the desktop, with our picker in a browser. */
export function choosePath(kind: PathKind): Promise<string | undefined> {
  if (bridge) return api.shell.choosePath({ kind });
  usePathRequest.getState().request?.answer();
  return new Promise((resolve) => {
    const answer = (path?: string): void => {
      usePathRequest.setState({ request: undefined });
      resolve(path);
    };
    usePathRequest.setState({ request: { kind, answer } });
  });
}

/** The Open command. Never rejects. */
export async function chooseAndOpen(kind: PathKind = 'folder'): Promise<void> {
  const path = await choosePath(kind).catch(toastFailure);
  if (path) await openPath(path);
}
