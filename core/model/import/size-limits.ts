import { StudioError } from '../../base/errors.ts';
import { LIMITS } from '../definition/limits.ts';

const MOST = {
  machines: 2500,
  networks: 10_000,
  interfaces: 20_000,
  // Routes grow with routers times networks, and more than this would outgrow a definition file.
  'static routes': 40_000,
  'characters of inherited settings': LIMITS.bytes,
  'characters with its variables filled in': LIMITS.characters,
};

export function requireAtMost(what: keyof typeof MOST, count: number): void {
  if (count <= MOST[what]) return;
  const message = `The lab would have more than ${MOST[what].toLocaleString('en')} ${what}.`;
  throw new StudioError('import-too-large', message, 'Split it into several labs.');
}

/** About its length as JSON, which could be too long to write. */
function sizeOf(value: unknown): number {
  if (typeof value === 'string') return value.length + 3;
  if (typeof value !== 'object' || value === null) return 1;
  const parts = Array.isArray(value)
    ? value
    : Object.entries(value)
        .filter(([, one]) => one !== undefined)
        .flat();
  return parts.reduce((sum: number, part) => sum + sizeOf(part), 2);
}

export type Inherit = (settings: unknown, machines?: number) => void;

/** What many machines inherit is read once for each, so it is counted as if it were written out. */
export function inheritanceCounter(): Inherit {
  let total = 0;
  return (settings, machines = 1) => {
    total += sizeOf(settings) * machines;
    requireAtMost('characters of inherited settings', total);
  };
}
