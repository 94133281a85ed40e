import { os } from '@orpc/server';
import { z } from 'zod';
import type { Job } from '../../core/run/job.ts';
import { keepFailure } from '../output/rpc-failures.ts';

const MAX_TYPED_CHARACTERS = 2 ** 20;

export const procedure = os.$context<{ job: Job }>().use(keepFailure);
export const session = z.object({ session: z.string() });
export const size = { cols: z.int().min(1).max(1000), rows: z.int().min(1).max(1000) };
export const typedText = z.string().max(MAX_TYPED_CHARACTERS);
export const sessionName = z
  .string()
  .regex(/^[a-z0-9][a-z0-9_-]{0,31}$/, 'use at most 32 lowercase letters, digits, "_" and "-"');
