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
