import { machineName } from '../../../base/machine-name.ts';
import { sha256 } from '../../../base/sha256.ts';
import { stateFolder } from '../../../base/state-paths.ts';
import type { Engine } from './connect.ts';

export const LABEL = {
  /** Which state folder owns it: a sweep leaves other users' and machines' runs alone. */
  home: 'range-studio.home',
  run: 'range-studio.run',
  /** In place of `run`, on the container that owns a run from beside the engine. */
  ownerOf: 'range-studio.owner-of',
  project: 'range-studio.project',
  role: 'range-studio.role',
  guest: 'range-studio.guest',
  memory: 'range-studio.memory-mb',
} as const;

export function homeId(): string {
  return sha256(`${machineName()}:${stateFolder()}`).slice(0, 16);
}

/** An engine as one run uses it. */
export interface RunEngine extends Engine {
  runId: string;
  /** Put on everything created, so that teardown needs no file. */
  labels: Record<string, string>;
}

export function forRun(
  engine: Engine,
  { runId, project }: { runId: string; project: string },
): RunEngine {
  const labels = { [LABEL.home]: homeId(), [LABEL.run]: runId, [LABEL.project]: project };
  return { ...engine, runId, labels };
}

/** A commit inherits any label left out of it, so a captured image blanks each one. */
export const BLANK_LABELS = Object.fromEntries(
  Object.values(LABEL).flatMap((name) => (name === LABEL.ownerOf ? [] : [[name, '']])),
);
