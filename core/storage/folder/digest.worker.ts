import { workerData } from 'node:worker_threads';
import { serveParent } from '../../base/worker.ts';
import { DigestBatch, type SharedBatch } from './digest-batch.ts';
import { fileDigester } from './file-digester.ts';

const digestFile = fileDigester(workerData);

serveParent({
  hash(shared: SharedBatch): void {
    const batch = new DigestBatch(shared);
    while (batch.hashNext(digestFile));
  },
});
