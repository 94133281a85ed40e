import { create } from 'zustand';
import { api } from '../api/client.ts';

export type EngineStatus = Awaited<ReturnType<typeof api.engine.status>>;

export const useEngine = create<{ status?: EngineStatus; isChoosing: boolean }>(() => ({
  isChoosing: false,
}));

const POLL_MS = 10_000;
/** Asking after a stopped devbox costs calls to AWS. */
const IDLE_POLL_MS = 120_000;

/** Undefined when only the user can mend it, and repeated logins could get them banned. */
export function pollInterval(status: EngineStatus | undefined): number | undefined {
  if (/^(ssh|host-key|devbox)-/.test(status?.failure?.code ?? '')) return undefined;
  return status?.state === 'idle' ? IDLE_POLL_MS : POLL_MS;
}

let asked = 0;
let shown = 0;

export async function refreshEngine(): Promise<void> {
  const turn = ++asked;
  const status = await api.engine.status().catch(() => undefined);
  // A machine that is slow to fail must not overwrite what was learnt since.
  if (turn < shown) return;
  shown = turn;
  useEngine.setState({ status });
}

export function showEngineChooser(isChoosing = true): void {
  useEngine.setState({ isChoosing });
  void refreshEngine();
}
