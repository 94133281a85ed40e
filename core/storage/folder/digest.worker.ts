import { parentPort, workerData } from 'node:worker_threads';
import { DigestBatch, type SharedBatch } from './digest-batch.ts';
import { fileDigester } from './file-digester.ts';

const digestFile = fileDigester(workerData);

parentPort?.on('message', (shared: SharedBatch) => {
  const batch = new DigestBatch(shared);
  while (batch.hashNext(digestFile));
});
