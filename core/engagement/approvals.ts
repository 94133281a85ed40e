import { userInfo } from 'node:os';
import { StudioError } from '../errors.ts';
import { sha256 } from '../evidence/chain.ts';
import { type Approval, tallyApprovals } from '../journal/approvals.ts';
import type { Journal } from '../journal/journal.ts';

export interface Decision {
  state: 'granted' | 'denied';
  /** A name that the decider gave. Their account is recorded beside it. */
  by?: string;
  via: 'cli' | 'studio';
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

export async function findApproval(journal: Journal, id: string): Promise<Approval | undefined> {
  return tallyApprovals(await journal.entries()).approvals.find(
    ({ request_id }) => request_id === id,
  );
}

/** Uses up a grant if there is one, and otherwise makes sure that a request is pending. */
export function claimApproval(journal: Journal, clone: string, command: string): Promise<boolean> {
  const request_id = requestId(clone, command);
  return journal.exclusively(async (append) => {
    const status = (await findApproval(journal, request_id))?.status;
    if (status === 'pending') return false;
    const state = status === 'approved' ? 'consumed' : 'requested';
    await append([{ kind: 'approval', data: { state, request_id, clone, command } }]);
    return status === 'approved';
  });
}

export function decideApproval(
  journal: Journal,
  request_id: string,
  { state, by, via }: Decision,
): Promise<Approval> {
  return journal.exclusively(async (append) => {
    const approval = await findApproval(journal, request_id);
    if (approval?.status !== 'pending') {
      const message = `The request ${request_id} is ${approval ? `already ${approval.status}` : 'unknown'}.`;
      throw new StudioError(
        'not-pending',
        message,
        '`range-studio engagement approvals ID` lists what is pending.',
      );
    }
    const account = accountName();
    const data = { state, request_id, by: by?.trim() || account, account, via };
    await append([{ kind: 'approval', data }]);
    return { ...approval, status: state === 'granted' ? 'approved' : 'denied', by: data.by };
  });
}
