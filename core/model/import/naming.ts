import { DEVICE_NAME_LENGTH, LONGEST_NAME } from '../definition/checks/names.ts';

export function slug(text: string, longest: number, fallback: string): string {
  const plain = text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  const joined = plain.replace(/[^a-z0-9_-]+/g, '-').replace(/^[_-]+/, '');
  return joined.slice(0, longest).replace(/[_-]+$/, '') || fallback;
}

/** Hands out names that are valid, and distinct as names, as hostnames and as device names. */
export class Namer {
  private readonly taken = new Set<string>();
  private clashes = 1;

  claim(wanted: string, kind: 'guest' | 'network'): string {
    const base = slug(wanted, LONGEST_NAME, kind);
    // The number goes first, since only the start of a network's name makes its device name.
    for (let name = base; ; name = `${++this.clashes}-${base}`.slice(0, LONGEST_NAME)) {
      const derived =
        kind === 'guest' ? name.replaceAll('_', '-') : name.slice(0, DEVICE_NAME_LENGTH);
      const keys = [name, `${kind} ${derived}`];
      if (keys.some((key) => this.taken.has(key))) continue;
      for (const key of keys) this.taken.add(key);
      return name;
    }
  }
}
