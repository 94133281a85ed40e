/**
 * storage/ reads and writes what format/ describes. folder/, s3/ and archive/ are the places where
 * evidence is kept; record/, journal/ and vault/ write it there, signed with keys/. range/ reads a
 * range's files, workspace/ keeps the edits to them, and eval/ keeps evals.
 */
import { createHash } from 'node:crypto';
import { requireRoomToParse } from '../base/json.ts';
import { sha256 } from '../base/sha256.ts';
import { decodeUnicode } from '../base/unicode.ts';
import type { Platform } from '../verify/inputs.ts';

/** What the verifier needs, as Node supplies it. */
export const nodePlatform: Platform = {
  hash: { of: sha256, start: () => createHash('sha256') },
  async readKey(pem) {
    // Loaded late: it brings schemas and a cipher, and a record has no use for keys.
    const { checkingKey, readPublicKey } = await import('./keys/key-files.ts');
    return checkingKey(readPublicKey(pem));
  },
  readText: decodeUnicode,
  requireRoomToParse,
};
