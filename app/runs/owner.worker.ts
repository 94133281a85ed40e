/** The detached process that owns a build or run started from the command line. */
import { toFailure } from '../../core/base/errors.ts';
import { awaitRemovals } from '../../core/run/lost-engine.ts';
import type { OwnerMessage, StarterMessage } from './detached.ts';
import { type OwnerRequest, ownJob } from './owner.ts';

const cancel = new AbortController();
let isUp = false;

function send(message: OwnerMessage): Promise<void> {
  return new Promise((sent) =>
    process.connected ? process.send?.(message, () => sent()) : sent(),
  );
}

async function own(request: OwnerRequest): Promise<void> {
  cancel.signal.throwIfAborted();
  const job = await ownJob(request, (event) => void send({ event }));
  if (cancel.signal.aborted) void job.stop();
  cancel.signal.addEventListener('abort', () => void job.stop());
  const outcome = await job.settled;
  isUp = true;
  await send({ outcome });
  await job.ended;
  await awaitRemovals(cancel.signal);
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
  process.on(signal, () => cancel.abort());
// Nobody would learn the name of a range whose starter died before it was up.
process.once('disconnect', () => isUp || cancel.abort());
process.on('message', (message: StarterMessage) => {
  if ('cancel' in message) return cancel.abort();
  own(message.request)
    .catch((error: unknown) => send({ failure: toFailure(error) }))
    // A moment for the last answers on the socket to go out.
    .finally(() => setTimeout(() => process.exit(), 200));
});
