import { userInfo } from 'node:os';
import { StudioError } from '../base/errors.ts';
import { sha256 } from '../base/sha256.ts';
import type { Entry, NewEntry } from '../format/journal/entry.ts';
import { damageText } from '../storage/journal/damage.ts';
import type { Append, Journal } from '../storage/journal/journal.ts';
import { type Approval, tallyApprovals } from '../verify/vault/approvals.ts';
import { sinceTeardown } from './store.ts';

export interface Decision {
  state: 'granted' | 'denied' | 'withdrawn';
  /** A name that the decider gave. Their account is recorded beside it. */
  by?: string;
  via: 'cli' | 'studio';
  /** The request that the decider saw. A later one for the same command is left undecided. */
  request_seq?: number;
}

export function requestId(clone: string, command: string): string {
  return sha256(`${clone}\0${command}`).slice(0, 16);
}

export function accountName(): string {
  try {
    return userInfo().username;
  } catch {
    return `uid ${process.getuid?.()}`;
  }
}

/** Oldest first. A request or a grant is for the clones of one provisioning, and goes with them. */
export function standingApprovals(entries: Entry[]): Approval[] {
  const { approvals } = tallyApprovals(sinceTeardown(entries));
  return approvals.sort((a, b) => a.request_seq - b.request_seq);
}

export async function findApproval(journal: Journal, id: string): Promise<Approval | undefined> {
  return standingApprovals(await journal.entries()).find(({ request_id }) => request_id === id);
}

function step(
  state: string,
  { request_id, clone, command }: Pick<Approval, 'request_id' | 'clone' | 'command'>,
  more: object = {},
): NewEntry {
  return { kind: 'approval', data: { state, request_id, clone, command, ...more } };
}

/** What a teardown records of the requests and grants that it ends. */
export function expiries(entries: Entry[]): NewEntry[] {
  return standingApprovals(entries)
    .filter(({ status }) => status === 'pending' || status === 'approved')
    .map((approval) => step('expired', approval));
}

/** A damaged line may be the use of a grant, or may have been edited into one. */
async function requireUndamaged(journal: Journal, append: Append): Promise<void> {
  // A line torn by a crash is no such damage, and appending nothing sets it aside.
  await append([]);
  const damage = await journal.damage();
  if (!damage) return;
  throw new StudioError(
    'journal-damaged',
    `${damageText(damage)} No command is approved on its word.`,
    'Restore the journal from a copy, or go on under a new engagement id.',
  );
}

/** Uses up a grant if there is one, and otherwise makes sure that a request is pending. */
export function claimApproval(journal: Journal, clone: string, command: string): Promise<boolean> {
  const request_id = requestId(clone, command);
  return journal.exclusively(async (append) => {
    await requireUndamaged(journal, append);
    const status = (await findApproval(journal, request_id))?.status;
    if (status === 'pending') return false;
    const state = status === 'approved' ? 'consumed' : 'requested';
    await append([step(state, { request_id, clone, command })]);
    return status === 'approved';
  });
}

/** Grants or denies a pending request, or withdraws a grant that has not been used. */
export function decideApproval(
  journal: Journal,
  request_id: string,
  { state, by, via, request_seq }: Decision,
): Promise<Approval> {
  return journal.exclusively(async (append) => {
    if (state === 'granted') await requireUndamaged(journal, append);
    const approval = await findApproval(journal, request_id);
    const needed = state === 'withdrawn' ? 'approved' : 'pending';
    const code = state === 'withdrawn' ? 'not-approved' : 'not-pending';
    const hint = `\`range-studio engagement approvals ID${state === 'withdrawn' ? ' --approved' : ''}\` lists what is ${needed}.`;
    if (approval?.status !== needed) {
      const message = `The request ${request_id} is ${approval ? `${approval.status}, not ${needed}` : 'unknown'}.`;
      throw new StudioError(code, message, hint);
    }
    if (request_seq !== undefined && request_seq !== approval.request_seq) {
      const message = 'That request was settled, and the command has been asked for again.';
      throw new StudioError(code, message, 'Decide on the new request.');
    }
    const account = accountName();
    const decider = by?.trim() || account;
    await append([step(state, approval, { by: decider, account, via })]);
    return { ...approval, status: state === 'granted' ? 'approved' : state, by: decider };
  });
}
