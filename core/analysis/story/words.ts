import { formatCount } from '../../base/quantities.ts';
import type { Attempt } from './types.ts';

export function attemptText({ from, to, outcome, ports, count }: Attempt): string {
  const made = `${formatCount(count, 'connection')} from ${from} to ${to}`;
  const where = `${ports.length > 1 ? 'ports' : 'port'} ${ports.join(', ')}`;
  return `${outcome === 'blocked' ? 'Blocked' : 'Not on the way'}: ${made}, ${where}`;
}
