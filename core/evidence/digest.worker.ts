import { on } from 'node:events';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { inlineDigester } from './digester.ts';
import { folderSource } from './folder-source.ts';

async function answer(port: MessagePort): Promise<void> {
  const digester = inlineDigester(folderSource(workerData));
  for await (const [{ key, size }] of on(port, 'message')) {
    port.postMessage(await digester.digest(key, size).catch(() => undefined));
  }
}

if (parentPort) void answer(parentPort);
