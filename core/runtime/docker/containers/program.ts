import type { ContainerSettings } from '../../../model/definition/container-schema.ts';
import { IDLE_PROGRAM, type Image, isSystemd } from '../../images/image.ts';

/** A guest's first process: what its image says, under what its settings say. */
export interface Program {
  argv: string[];
  isRoot: boolean;
  isSystemd: boolean;
  hasTerminal: boolean;
}

export function programOf({ config }: Image, settings: ContainerSettings = {}): Program {
  const { entrypoint, command } = settings;
  // As the engine has it: an image's arguments were meant for its own entrypoint.
  const inherited = entrypoint?.length ? [] : (config.Cmd ?? []);
  const given = [entrypoint ?? config.Entrypoint ?? [], command?.length ? command : inherited];
  const argv = given.flat().length > 0 ? given.flat() : IDLE_PROGRAM;
  const user = settings.user ?? config.User ?? '';
  return {
    argv,
    isRoot: /^(|root|0)(:.*)?$/.test(user),
    isSystemd: isSystemd(argv),
    // systemd says on its console that it means to reboot.
    hasTerminal: settings.tty !== false || isSystemd(argv),
  };
}
