/** Preloaded into a process under study. On SIGUSR2 it collects garbage and writes what is still held. */
import { EventEmitter } from 'node:events';
import { readdirSync, renameSync, writeFileSync } from 'node:fs';
import { Session } from 'node:inspector/promises';
import { isMainThread } from 'node:worker_threads';

export interface Held {
  residentBytes: number;
  heapBytes: number;
  externalBytes: number;
  descriptors: number;
  /** Sockets, timers and requests that keep the process alive. */
  handles: number;
  listeners: number;
}

const COUNT_LISTENERS = `function () {
  return this.flatMap((emitter) => Object.values(emitter._events ?? {})).flat().filter(Boolean).length;
}`;

/** Over every emitter on the heap, which only the inspector can list. */
async function countListeners(session: Session): Promise<number> {
  Object.assign(globalThis, { emitterPrototype: EventEmitter.prototype });
  const prototype = await session.post('Runtime.evaluate', { expression: 'emitterPrototype' });
  const { objects } = await session.post('Runtime.queryObjects', {
    prototypeObjectId: String(prototype.result.objectId),
  });
  const { result } = await session.post('Runtime.callFunctionOn', {
    objectId: objects.objectId,
    functionDeclaration: COUNT_LISTENERS,
  });
  return result.value;
}

async function measureHeld(): Promise<Held> {
  const session = new Session();
  session.connect();
  const listeners = await countListeners(session);
  await session.post('HeapProfiler.collectGarbage');
  session.disconnect();
  const { rss, heapUsed, external } = process.memoryUsage();
  return {
    residentBytes: rss,
    heapBytes: heapUsed,
    externalBytes: external,
    descriptors: readdirSync('/proc/self/fd').length,
    handles: process.getActiveResourcesInfo().length,
    listeners,
  };
}

const path = process.env.MEMORY_PROBE_FILE;
if (path && isMainThread) {
  process.on('SIGUSR2', async () => {
    writeFileSync(`${path}.part`, JSON.stringify(await measureHeld()));
    renameSync(`${path}.part`, path);
  });
}
