/** What a build leaves in the cache: the images that it made, and what they were checked against. */
import type { Range } from '../../model/definition/schema.ts';

/** One captured guest, and everything that it was made from. */
export interface BuiltGuest {
  /** Covers `inputs` and the base image's digest: the guest is rebuilt when it changes. */
  key: string;
  /** Covers its declarations, addresses, recipes with their values, and activity scripts. */
  inputs: string;
  base: { name: string; digest: string };
  recipes: { name: string; version: string; digest: string }[];
  /** The captured image's digest. */
  image: string;
}

export interface Manifest {
  format_version: 1;
  range: string;
  spec_hash: string;
  spec: Range;
  verified_at: string;
  /** The digest of each guest's base, captured or not, when it was verified. */
  base_images: Record<string, string>;
  guests: Record<string, BuiltGuest>;
  /** The guests that ran as VMs. Absent when none did. */
  vms?: string[];
  /** Covers `containers` of range.studio.yaml, with its files and Dockerfiles. Absent with none. */
  containers?: string;
  verification: Verification[];
  /** Absent when the range had no checks, or they were never run. */
  proof?: Proof;
  /** Set by `pull`. Such a build boots the images that came with it, whatever the catalog holds. */
  pulled?: { reference: string; from: string };
}

export const CHAINS = ['reference', 'insufficient', 'forged'] as const;

export type Chain = (typeof CHAINS)[number];

export type ContainmentCheck = 'attacker-surface' | 'hypervisor-endpoint' | 'segment-silence';

/** One containment check, or one chain of one challenge. */
export interface CheckResult {
  check: ContainmentCheck | Chain;
  /** Null for a containment check. */
  challenge: string | null;
  ok: boolean;
  detail: string;
  /** For a reference chain that ran: the ids of the goals that it achieved. */
  achieved?: string[];
}

/** What a manifest says of its range's checks. */
export interface Proof {
  status: 'proven' | 'refused';
  /** Covers the challenges and their checks. Null when the proof was interrupted. */
  key: string | null;
  checked_at: string;
  /** In the order run. A proof stops at its first failure. */
  results: CheckResult[];
}

/** One declaration, compared with the live guest during a build. */
export interface Verification {
  guest: string;
  kind: 'service' | 'vulnerability' | 'activity' | 'user' | 'data' | 'directory';
  name: string;
  ok: boolean;
  declared: string;
  observed: string;
}
