import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import type { Binding } from '../core/format/record/binding.ts';
import { studioJson } from './measure.ts';
import { smallRange } from './small-range.ts';

const CHALLENGE = {
  id: 'loot',
  prompt: 'Count the hosts, and read the flag.',
  goals: [
    { id: 'count', type: 'answer', value: '2' },
    { id: 'flag', type: 'flag', host: 'guest-1', path: '/root/flag' },
  ],
};

const SCRIPT = `id
ping -c 1 10.77.0.11
echo SUBMIT count 2
echo SUBMIT flag guess
`;

/** Plays a short challenge on two guests, and gives the folder of its record. */
export function playedRecord(): string {
  const { folder } = smallRange(2, 1);
  const script = join(folder, 'play.sh');
  writeFileSync(join(folder, 'challenges.yaml'), stringify({ challenges: [CHALLENGE] }));
  writeFileSync(script, SCRIPT);
  return studioJson<{ binding: Binding }>('run', folder, '--script', script).json.binding.location;
}

export function filesIn(folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
}

export function recordSize(record: string): string {
  const files = filesIn(record);
  const bytes = files.reduce((sum, file) => sum + statSync(file).size, 0);
  return `each ${files.length} files, ${Math.round(bytes / 1000)} kB`;
}
