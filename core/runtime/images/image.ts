import { busyboxScript } from '../channel/gate-tools.ts';
import type { ImageConfig } from '../docker/images/commit.ts';

export interface Image {
  /** The engine's content digest, `sha256:…`. */
  id: string;
  config: ImageConfig;
  /** For a captured guest, the image that its build started from. */
  name?: string;
}

/** What a guest runs when its image names no program. */
export const IDLE_PROGRAM = busyboxScript('while :; do sleep 3600; done');

/** A shell with no script, as most base images have, or our own idle loop. */
export function onlyWaits(argv: string[]): boolean {
  return argv === IDLE_PROGRAM || /^((\/usr)?\/bin\/)?(ba|da|a)?sh$/.test(argv.join(' '));
}

export function isSystemd([program = '']: string[]): boolean {
  return /^(\/usr)?\/(sbin\/init|lib\/systemd\/systemd)$/.test(program);
}
