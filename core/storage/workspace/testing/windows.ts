/** A range on disk, and windows on it that talk to the real store. */
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { createRange } from '../create-range.ts';
import { exchangeDraft } from '../drafts.ts';
import { type Surroundings, WorkingCopy } from '../working-copy.ts';

export interface Lab {
  folder: string;
  definition: string;
  read(file: string): Promise<string>;
  write(file: string, text: string): Promise<void>;
  open(surroundings?: Partial<Surroundings>): Promise<WorkingCopy>;
}

export async function labWith(files: Record<string, string>): Promise<Lab> {
  const root = await mkdtemp(join(tmpdir(), 'drafts-'));
  onTestFinished(() => rm(root, { recursive: true }));
  vi.stubEnv('RANGE_STUDIO_HOME', join(root, 'home'));
  const folder = await createRange(root, 'lab', files);
  const definition = join(folder, 'range.yaml');
  return {
    folder,
    definition,
    read: (file) => readFile(join(folder, file), 'utf8'),
    write: (file, text) => writeFile(join(folder, file), text),
    async open(surroundings): Promise<WorkingCopy> {
      const send: Surroundings['send'] = (request) => exchangeDraft(definition, request);
      const copy = new WorkingCopy({ send, ...surroundings });
      await copy.exchange({ opens: Object.keys(files) });
      return copy;
    },
  };
}
