import { quote } from '../definition/diagnostics.ts';
import { PROJECT_FOLDER } from './project.ts';
import type { Reading } from './shared-settings.ts';
import type { Machine } from './topology.ts';

/** Guests share a folder only when they name the same one, so any other way to pass files is named. */
export function warnOfSeparateCopies(machines: Machine[], { project, warnings }: Reading): void {
  // By path, whether each machine that mounts it may write there.
  const uses = new Map<string, Map<Machine, boolean>>();
  for (const machine of machines) {
    for (const { source, read_only } of machine.settings.mounts ?? []) {
      if (!source) continue;
      const path = source.slice(PROJECT_FOLDER.length + 1) || '.';
      const users = uses.get(path) ?? new Map<Machine, boolean>();
      uses.set(path, users.set(machine, users.get(machine) || !read_only));
    }
  }
  for (const [path, users] of uses) {
    const found = project.find(path);
    const parts = path === '.' ? [] : path.split('/');
    const apart = parts.map((_, depth) => parts.slice(0, depth).join('/') || '.');
    if (typeof found !== 'string' && !found.isFolder) apart.push(path);
    const others = apart.flatMap((one) => [...(uses.get(one) ?? [])]);
    for (const [machine, writes] of users) {
      const [other] =
        others.find(([one, itWrites]) => one !== machine && (writes || itWrites)) ?? [];
      if (!other) continue;
      const message = `${quote(machine.name)} and ${quote(other.name)} have separate copies of ${quote(path)}, so neither sees what the other writes there. To share it, mount the same folder in both.`;
      warnings.add('changed', machine.loc, message);
    }
  }
}
