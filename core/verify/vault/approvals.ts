/** Approvals, whose only state is the journal. */
import { asText, type Entry } from '../../format/journal/entry.ts';

/** The states that close a request without running its command. */
const REFUSALS = ['denied', 'withdrawn', 'expired'] as const;

export interface Approval {
  request_id: string;
  clone: string;
  command: string;
  /** The time of the latest request. */
  requested: string;
  /** That request's entry. The same command keeps its id, so only this tells two requests apart. */
  request_seq: number;
  /** All but `pending` and `approved` say how the latest request ended. */
  status: 'pending' | 'approved' | 'used' | (typeof REFUSALS)[number];
  /** Who last decided on it, where that was recorded. */
  by: string | null;
}

interface Tally extends Approval {
  open: number;
  grants: number;
}

export interface ApprovalLedger {
  approvals: Approval[];
  /** The positions, from 1, of uses that no grant covers. */
  ungranted: number[];
}

export function tallyApprovals(entries: Entry[]): ApprovalLedger {
  const tallies = new Map<string, Tally>();
  const ungranted: number[] = [];
  entries.forEach(({ kind, data, ts, seq }, index) => {
    if (kind !== 'approval') return;
    const request_id = asText(data.request_id);
    const clone = asText(data.clone);
    const command = asText(data.command);
    const tally: Tally = tallies.get(request_id) ?? {
      request_id,
      clone,
      command,
      requested: ts,
      request_seq: seq,
      status: 'used',
      by: null,
      open: 0,
      grants: 0,
    };
    tallies.set(request_id, tally);
    const refusal = REFUSALS.find((state) => state === data.state);
    if (data.state === 'requested') {
      tally.open += 1;
      tally.requested = ts;
      tally.request_seq = seq;
    } else if (data.state === 'granted') {
      tally.grants += 1;
    } else if (data.state === 'consumed') {
      const isOther = tally.command !== '' && (tally.command !== command || tally.clone !== clone);
      if (tally.grants === 0 || isOther) ungranted.push(index + 1);
      tally.grants = Math.max(0, tally.grants - 1);
    } else if (!refusal) return;
    if (refusal === 'withdrawn' || refusal === 'expired') tally.grants = 0;
    if (data.state === 'consumed' || refusal) tally.open = Math.max(0, tally.open - 1);
    if (data.state !== 'consumed') tally.by = asText(data.by) || null;
    const ending = refusal ?? 'used';
    tally.status = tally.grants > 0 ? 'approved' : tally.open > 0 ? 'pending' : ending;
  });
  const approvals = [...tallies.values()].map(({ open: _, grants: __, ...approval }) => approval);
  return { approvals, ungranted };
}
