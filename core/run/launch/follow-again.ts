import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { connect } from 'node:net';
import { withLock } from '../../base/lock.ts';
import { lockPath } from '../../base/state-paths.ts';
import { hasEnded } from '../../format/run/state.ts';
import { runLeases } from '../../runtime/find-run.ts';
import { reap } from '../../runtime/reaper.ts';
import { readRun } from '../../runtime/run-store.ts';
import { pickUp } from '../far/hand-over.ts';
import type { Followed } from '../followed.ts';
import type { Listen } from './start-job.ts';

function answers(path: string): Promise<boolean> {
  const socket = connect(path);
  return once(socket, 'connect')
    .then(Boolean, () => false)
    .finally(() => socket.destroy());
}

/** Makes this process the follower of an unattended run. Undefined if it needs none after all. */
export function followAgain(listen: Listen, id: string): Promise<Followed | undefined> {
  return withLock(lockPath('follow-again'), async () => {
    const lease = (await runLeases()).find((each) => each.id === id && each.unattended);
    // A lease also expires while a laptop sleeps.
    if (!lease || (await answers(lease.socket))) return undefined;
    const run = await readRun(id);
    if (!run || hasEnded(run.status)) return void (await reap(lease));
    await rm(lease.socket, { force: true }).catch(() => {});
    const { socket, serve } = await listen(id);
    const followed = pickUp({ ...lease, socket });
    serve(followed);
    return followed;
  });
}
