import { os } from '@orpc/server';
import { keepFailure } from '../output/rpc-failures.ts';

/** What only the front end that hosts the API can do. */
export interface Host {
  shell: 'electron' | 'browser';
  /** The path named on the command line, to open at start. */
  initialPath?: string;
  /** A native dialog. Absent in a browser. */
  choosePath?(kind: 'folder' | 'file'): Promise<string | undefined>;
  /** Shows a path in the file manager. Absent in a browser. */
  reveal?(path: string): void;
  /** Told when the page has drawn its first screen. */
  drawn?(): void;
}

export const procedure = os.$context<{ host: Host }>().use(keepFailure);
