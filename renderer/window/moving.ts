/**
 * Takes a window to a restarted server. That has a new token, and often a new port, whose pages
 * cannot read this one's storage. So unsent edits travel in the address's fragment, which no server sees.
 */
import { StudioError } from '../../core/base/errors.ts';

const FRAGMENT = '#moved=';
/** Browsers refuse a longer address. */
const LONGEST_ADDRESS = 2_000_000;
const STUDIO_ADDRESS = /http:\/\/(127\.0\.0\.1|localhost|\[::1\]):\d+\/\?token=[\w-]+/;

/** The address to go to, from whatever was pasted around it. */
export function addressCarrying(pasted: string, unsent: unknown): string {
  const [address] = STUDIO_ADDRESS.exec(pasted) ?? [];
  if (!address) {
    const hint = 'Paste the whole address that `range-studio serve` printed, with its token.';
    throw new StudioError('invalid-input', "That is not a studio's address.", hint);
  }
  const navigation = sessionStorage.getItem('view:navigation');
  const carrying = address + FRAGMENT + encodeURIComponent(JSON.stringify({ unsent, navigation }));
  if (carrying.length <= LONGEST_ADDRESS) return carrying;
  throw new StudioError(
    'too-much-unsent',
    'The edits in this window are too large to take along.',
    'Copy the text that you changed, and paste it at the new address.',
  );
}

function arrive(): void {
  const { unsent, navigation } = JSON.parse(
    decodeURIComponent(location.hash.slice(FRAGMENT.length)),
  );
  localStorage.setItem(`unsent:${crypto.randomUUID()}`, JSON.stringify(unsent));
  if (navigation) sessionStorage.setItem('view:navigation', navigation);
  history.replaceState(null, '', location.pathname + location.search);
}

if (location.hash.startsWith(FRAGMENT)) arrive();
