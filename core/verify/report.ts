/** What verification says about a record. The field names are those of `evidence verify --json`. */

import type { SealStatus } from '../format/record/format.ts';
import type { Coverage } from './record/coverage/intervals.ts';
import type { RunOutcome } from './record/run-outcome.ts';

/** These fail only against a digest held outside the record. */
export type AnchorBreakKind = 'seal-missing' | 'seal-digest-mismatch' | 'writer-unbound';

export type BreakKind =
  | AnchorBreakKind
  | 'seal-unparseable'
  | 'seal-writer-mismatch'
  | 'part-sequence'
  | 'manifest-unparseable'
  | 'record-sequence'
  | 'chain'
  | 'chunk-missing'
  | 'chunk-size'
  | 'chunk-digest'
  | 'seal-parts'
  | 'seal-counts'
  | 'seal-chain-head';

export interface Break {
  kind: BreakKind;
  key: string;
  detail: string;
  stream: string | null;
  seq: number | null;
  /** The writer's last wholly good entry. */
  neighborhood: string | null;
}

export interface StreamReport {
  records: number;
  chunks: number;
  gaps: number;
  size: number;
  wall_start: number;
  wall_end: number;
}

export interface GapReport {
  stream: string;
  seq: number;
  cause: string;
  dropped: number;
  wall_start: number;
  wall_end: number;
}

export interface WriterReport {
  writer: string;
  parts: number;
  sealed: boolean;
  seal_status: SealStatus | null;
  seal_digest: string | null;
  lease_id: string | null;
  sample_id: string | null;
  binding_checked: boolean;
  first_break: Break | null;
  streams: Record<string, StreamReport>;
  gaps: GapReport[];
}

export interface Badges {
  integrity: 'intact' | 'broken' | 'unchecked';
  seal: SealStatus | 'unsealed';
  anchor: 'anchored' | 'unanchored' | 'mismatch';
  coverage: 'full' | 'partial' | 'unknown';
}

export interface Problem {
  kind: BreakKind | 'unlisted-file';
  key: string;
  detail: string;
  writer?: string;
}

export interface Report extends RunOutcome {
  ok: boolean;
  format: 'record';
  location: string;
  badges: Badges;
  problems: Problem[];
  /** Each source's intervals, in Unix seconds. Empty after a shallow check. */
  coverage: Coverage;
  writers: Record<string, WriterReport>;
  unreferenced: string[];
}

export interface VerifyProgress {
  /** Chunk files checked so far, of how many. */
  files: number;
  totalFiles: number;
  bytes: number;
}

const GREEN: Badges = {
  integrity: 'intact',
  seal: 'complete',
  anchor: 'anchored',
  coverage: 'full',
};

export const BADGE_NAMES = Object.keys(GREEN) as (keyof Badges)[];

export function isGreen(badges: Badges, name: keyof Badges): boolean {
  return badges[name] === GREEN[name];
}

export function blankWriterReport(writer: string): WriterReport {
  return {
    writer,
    parts: 0,
    sealed: false,
    seal_status: null,
    seal_digest: null,
    lease_id: null,
    sample_id: null,
    binding_checked: false,
    first_break: null,
    streams: {},
    gaps: [],
  };
}
