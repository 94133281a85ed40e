/** Sorts out what the reviewer pasted: a key, timestamp roots, seal digests or an entry's hash. */
import { StudioError } from '../../core/base/errors.ts';
import { sealsFromText } from '../../core/format/record/binding.ts';
import type { Anchors } from '../../core/verify/inputs.ts';
import { readRoots } from '../../core/verify/timestamp/token.ts';

const BLOCK = /-----BEGIN ([A-Z ]+)-----[^-]*-----END \1-----/g;

/** `record` names the one that a binding is wanted for, where the text has several. */
export function anchorsIn(text: string, isConfirmed: boolean, record: string): Anchors {
  const blocks = [...text.matchAll(BLOCK)];
  const labelled = (wanted: string): string[] =>
    blocks.flatMap(([block, label]) => (label === wanted ? block : []));
  const [keys, roots] = [labelled('PUBLIC KEY'), labelled('CERTIFICATE')];
  if (keys.length > 1 || keys.length + roots.length < blocks.length) {
    const hint = "Give one public key, and any authorities' certificates. Never a private key.";
    throw new StudioError(
      'invalid-anchor',
      'What you gave to check it against cannot be used.',
      hint,
    );
  }
  const origin = isConfirmed ? 'outside' : 'unknown';
  const anchors: Anchors = { publicKey: keys[0], keyOrigin: origin, digestOrigin: origin };
  if (roots.length > 0) readRoots(roots.join('\n'));
  // A root that may have come with the evidence shows nothing of when that was made.
  if (roots.length > 0 && isConfirmed)
    Object.assign(anchors, { timestampRoots: roots.join('\n'), requiresTimestamp: true });
  // A bundle of certificates often has a line of text before each.
  const rest = text.replace(BLOCK, '').trim();
  if (/^[0-9a-f]{64}$/i.test(rest)) anchors.head = rest.toLowerCase();
  else if (roots.length > 0 ? /[0-9a-f]{64}/i.test(rest) : rest)
    anchors.seals = sealsFromText(rest, record);
  return anchors;
}
