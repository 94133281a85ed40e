import { StudioError } from '../../base/errors.ts';
import { LIMITS } from '../definition/limits.ts';
import type { Mapping } from '../definition/yaml-source.ts';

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

/** What many machines inherit is read once for each, so it is counted as if it were written out. */
export function inheritanceCounter(): (settings: Mapping) => void {
  let total = 0;
  return (settings) => {
    total += JSON.stringify(settings).length;
    requireAtMost('characters of inherited settings', total);
  };
}
