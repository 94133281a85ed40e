/** The process that owns a run on another machine, in a container or pod beside its engine. */

import { rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { FarOwner } from '../../core/run/far/far-owner.ts';
import { Job } from '../../core/run/job.ts';
import { connectRuntime } from '../../core/runtime/connect-runtime.ts';
import { OWNER_PROGRAM } from '../../core/runtime/images/owner-program.ts';
import { listen } from './owner.ts';

const [id = '', place] = process.argv.slice(2);
const isInPod = place === 'in-pod';

async function serveClients(): Promise<void> {
  const owner = await FarOwner.open({
    id,
    folder: OWNER_PROGRAM.folder,
    isInPod,
    async start(ordered) {
      const { socket, serve } = await listen(id);
      const job = Job.start({ ...ordered, socket, starter: null });
      serve(job);
      return { job: await job, socket };
    },
    async leave() {
      // Its engine ends with it, and the cluster removes a finished Job.
      if (isInPod) process.exit();
      const runtime = await connectRuntime();
      await runtime.removeRun(id);
      await runtime.removeOwner(id);
    },
  });
  rmSync(OWNER_PROGRAM.socket, { force: true });
  createServer((client) => owner.accept(client)).listen(OWNER_PROGRAM.socket);
}

// Its engine is stopping, and the guests with it. The next process seals the record.
process.on('SIGTERM', () => process.exit());
void serveClients();
