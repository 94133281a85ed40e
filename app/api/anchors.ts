import { z } from 'zod';
import { DIGEST } from '../../core/format/journal/entry.ts';
import { LIMITS } from '../../core/format/record/limits.ts';

export const keyText = z.string().max(LIMITS.keyBytes).optional();
export const digest = z.string().regex(DIGEST, 'give 64 hex digits');
export const expectSeals = z.record(z.string(), z.string()).optional();

export const vaultAnchors = z.object({
  publicKey: keyText,
  publicKeyFile: z.string().min(1).optional(),
  keyConfirmed: z.boolean().optional(),
  digestsConfirmed: z.boolean().optional(),
  head: digest.optional(),
});

export const anchors = vaultAnchors.extend({ expectSeals });
