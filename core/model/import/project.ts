/** The folder of the file being imported: the only place that an import reads from. */
import { StudioError } from '../../base/errors.ts';
import { readEnvFile } from './env-file.ts';
import type { Variables } from './interpolation.ts';
import { type Place, refusal } from './warnings.ts';

/** Where a range keeps its copy of the project's files. */
export const PROJECT_FOLDER = 'project';

export type Found = { path: string; isFolder: boolean } | 'missing' | 'outside';

export interface ProjectFiles {
  /** Takes a path from the project's folder, or a full one. Gives where it leads, with `/`. */
  find(path: string): Found;
  read(path: string): string;
  /** The path as a message should give it. */
  nameOf(path: string): string;
}

/** Something for the range's copy of the project. `path` is within the project. */
export type CarriedFile = { path: string } & (
  | { kind: 'whole' }
  /** A build context, of which only what .dockerignore leaves is needed. */
  | { kind: 'context'; dockerfile: string | undefined }
  | { kind: 'written'; text: string }
);

const MAX_FILES_READ = 1000;
const MAX_CHARACTERS_READ = 16 * 2 ** 20;

export const isRooted = (path: string): boolean => /^([/\\~]|[A-Za-z]:[/\\])/.test(path);

/** `path` as seen from the project's folder, given the `folder` that it was written from. */
export function joinPath(folder: string, path: string): string {
  if (isRooted(path)) return path;
  const parts: string[] = [];
  for (const part of `${folder}/${path}`.split(/[/\\]/)) {
    if (part === '..' && parts.length > 0 && parts.at(-1) !== '..') parts.pop();
    else if (part !== '' && part !== '.') parts.push(part);
  }
  return (folder.startsWith('/') ? '/' : '') + (parts.join('/') || '.');
}

export class Project {
  readonly #files: ProjectFiles | undefined;
  readonly #carried = new Map<string, CarriedFile>();
  /** Whether a warning has said that a path is missing. */
  lacksFiles = false;
  #filesRead = 0;
  #charactersRead = 0;

  constructor(files: ProjectFiles | undefined) {
    this.#files = files;
  }

  /** False when only the file's text was given. */
  get isAtHand(): boolean {
    return this.#files !== undefined;
  }

  find(path: string): Found {
    if (this.#files) return path.startsWith('~') ? 'outside' : this.#files.find(path);
    return isRooted(path) || /^\.\.(\/|$)/.test(path) ? 'outside' : 'missing';
  }

  /** Why a path cannot be used, to follow "it". */
  whyNot(found: Found): string {
    if (found === 'outside') return "is outside the project's folder";
    if (found !== 'missing') return `is a ${found.isFolder ? 'folder' : 'file'}`;
    this.lacksFiles = true;
    return this.isAtHand ? 'does not exist' : 'did not come with the imported file';
  }

  /** Undefined unless the project has such a file. */
  read(path: string): { text: string; name: string } | undefined {
    const found = this.find(path);
    if (!this.#files || typeof found === 'string' || found.isFolder) return undefined;
    const text = this.#files.read(found.path);
    this.#filesRead++;
    this.#count(text);
    return { text, name: this.#files.nameOf(found.path) };
  }

  /** Of an env file. A short one can repeat a long value, so what they come to counts as read. */
  variablesIn(
    file: { text: string; name: string },
    outer: Variables,
    isRaw = false,
  ): Map<string, string> {
    const values = readEnvFile(file, outer, isRaw);
    for (const value of values.values()) this.#count(value);
    return values;
  }

  #count({ length }: string): void {
    this.#charactersRead += length;
    if (this.#filesRead <= MAX_FILES_READ && this.#charactersRead <= MAX_CHARACTERS_READ) return;
    const message = `The project reads more than ${MAX_FILES_READ} files of settings, or 16 Mi characters.`;
    throw new StudioError('import-too-large', message, 'Split it into several projects.');
  }

  /** For a file without which the lab would be another one. */
  require(path: string, place: Place): { text: string; name: string } {
    const file = this.read(path);
    if (file) return file;
    throw refusal(
      place,
      'import-file-missing',
      `"${path}" cannot be read: it ${this.whyNot(this.find(path))}.`,
      'Import the file from its own folder, and name a folder that holds both with --project-directory.',
    );
  }

  /** Returns its path in the range's folder. */
  carry(file: CarriedFile): string {
    this.#carried.set(JSON.stringify(file), file);
    return joinPath(PROJECT_FOLDER, file.path);
  }

  carried(): CarriedFile[] {
    return [...this.#carried.values()];
  }
}
