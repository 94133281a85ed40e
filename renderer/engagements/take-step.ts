import type { StepRequest } from '../../core/engagement/steps.ts';
import { api } from '../api/client.ts';
import { confirm, confirmTrust, toastFailure } from '../ui/index.ts';

/** A step's own failure comes back in the engagement's activity, for every window to show. */
export async function takeStep(id: string, request: StepRequest): Promise<void> {
  const failure = await api.engagements.step({ id, ...request }).catch(toastFailure);
  if (failure?.code !== 'folder-not-trusted') return;
  if (await confirmTrust(failure)) await takeStep(id, { ...request, trust: true });
}

export async function askToTearDown(id: string): Promise<void> {
  const isSure = await confirm({
    title: `Tear down ${id}?`,
    message:
      'What is in ~/evidence on each running clone is collected. Then the clones are removed, and unused approvals expire. The journal stays.',
    confirmLabel: 'Collect and tear down',
    danger: true,
  });
  if (isSure) await takeStep(id, { step: 'teardown' });
}
