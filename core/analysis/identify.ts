import { stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { errnoOf, StudioError } from '../base/errors.ts';
import { listFolder, unlessMissing } from '../base/files.ts';
import { kindOfFile } from './byte-file.ts';
import { companionsIn } from './review/companions.ts';
import { findEvidence } from './review/find-evidence.ts';
import { anchorText } from './review/studio.ts';

export interface Openable {
  kind: 'range' | 'record' | 'capture' | 'cast' | 'anchor';
  path: string;
  /** Of an anchor: the key or binding itself. */
  text?: string;
}

const YAML = /\.ya?ml$/i;
const DEFINITION = /^range\.ya?ml$/;
const SIDE_FILE = /^(range\.studio|challenges|collectors)\.yaml$/;
const IMPORTABLE = /(\.clab|^(docker-)?compose)\.ya?ml$/i;
// The deepest file of a record is chunks/<writer>/<stream>/<name>/<seq>.bin.
const RECORD_DEPTH = 5;

export function isYaml(name: string): boolean {
  return YAML.test(name);
}

/** What a folder holding these names is. */
export function kindOfFolder(names: string[]): 'range' | 'record' | undefined {
  if (names.some((name) => DEFINITION.test(name))) return 'range';
  return names.includes('manifests') || names.includes('chunks') ? 'record' : undefined;
}

async function identifyFolder(path: string): Promise<Openable | undefined> {
  const names = await listFolder(path);
  const kind = kindOfFolder(names);
  if (kind) return { kind, path };
  const importable = names.find((name) => IMPORTABLE.test(name));
  return importable ? { kind: 'range', path: join(path, importable) } : undefined;
}

async function identifyYaml(path: string): Promise<Openable> {
  const belongsToFolder = DEFINITION.test(basename(path)) || SIDE_FILE.test(basename(path));
  const inRange = belongsToFolder && kindOfFolder(await listFolder(dirname(path))) === 'range';
  return { kind: 'range', path: inRange ? dirname(path) : path };
}

async function enclosingRecord(path: string): Promise<Openable | undefined> {
  let folder = path;
  for (let level = 0; level < RECORD_DEPTH; level++) {
    const part = basename(folder);
    folder = dirname(folder);
    if (part !== 'chunks' && part !== 'manifests') continue;
    const names = await listFolder(folder);
    if (names.includes('chunks') && names.includes('manifests')) {
      return { kind: 'record', path: folder };
    }
  }
  return undefined;
}

/** Tells a range from a record by names alone: judging the content is the view's job. */
export async function identify(given: string): Promise<Openable> {
  const path = resolve(given);
  const stats = await unlessMissing(stat(path));
  if (!stats) {
    throw new StudioError(
      'path-not-found',
      `Nothing is at ${path}.`,
      'It may have been moved or deleted. Open it from where it is now.',
    );
  }
  if (stats.isFile() && isYaml(path)) return identifyYaml(path);
  const found =
    (stats.isDirectory() && (await identifyFolder(path))) || (await enclosingRecord(path));
  if (found) return found;
  const loose = await kindOfFile(path);
  if (loose) return { kind: loose, path };
  const text = await anchorText(path);
  if (text) return { kind: 'anchor', path, text };
  try {
    const [first, other] = await findEvidence(path);
    const isBatch = other || first.failure || (await companionsIn(path)).length > 0;
    return { kind: 'record', path: isBatch ? path : first.path };
  } catch (error) {
    if (!['not-a-record', 'empty-record'].includes(errnoOf(error) ?? '')) throw error;
  }
  throw new StudioError(
    'not-range-or-record',
    `"${basename(path)}" is neither a range nor a record.`,
    'Open a folder that holds `range.yaml`, a containerlab or Compose file, a packet capture, an asciicast, a receipt, an eval, or a record, journal or vault as a folder or an archive.',
  );
}
