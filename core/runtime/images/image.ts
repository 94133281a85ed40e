import type { Plan } from '../../model/plan/types.ts';
import { busyboxScript } from '../channel/gate-tools.ts';

/** The parts of an OCI image's configuration that we read. A capture carries the others over too. */
export interface ImageConfig {
  Entrypoint?: string | string[];
  Cmd?: string[];
  Env?: string[];
  User?: string;
  WorkingDir?: string;
  Shell?: string[];
  StopSignal?: string;
  Labels?: Record<string, string>;
  Volumes?: Record<string, object>;
  /** Its times are in nanoseconds. */
  Healthcheck?: {
    Test?: string[];
    Interval?: number;
    Timeout?: number;
    StartPeriod?: number;
    Retries?: number;
  };
}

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

export function withDigests(
  plan: Plan,
  images: Map<string, Pick<Image, 'id' | 'name'> | undefined>,
): Plan {
  const guests = plan.guests.map((guest) => ({
    ...guest,
    image: {
      name: images.get(guest.name)?.name ?? guest.image.name,
      digest: images.get(guest.name)?.id ?? null,
    },
  }));
  return { ...plan, guests };
}
