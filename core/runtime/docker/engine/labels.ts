import { machineName } from '../../../base/machine-name.ts';
import { sha256 } from '../../../base/sha256.ts';
import { stateFolder } from '../../../base/state-paths.ts';

export const LABEL = {
  /** Which state folder owns it: a sweep leaves other users' and machines' runs alone. */
  home: 'range-studio.home',
  run: 'range-studio.run',
  project: 'range-studio.project',
  role: 'range-studio.role',
  guest: 'range-studio.guest',
  memory: 'range-studio.memory-mb',
} as const;

export function homeId(): string {
  return sha256(`${machineName()}:${stateFolder()}`).slice(0, 16);
}

export function runLabels(run: { id: string; project: string }): Record<string, string> {
  return { [LABEL.home]: homeId(), [LABEL.run]: run.id, [LABEL.project]: run.project };
}

/** A commit inherits any label left out of it, so a captured image blanks each one. */
export const BLANK_LABELS = Object.fromEntries(Object.values(LABEL).map((name) => [name, '']));
