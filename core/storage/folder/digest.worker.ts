import { serveParent } from '../../base/worker.ts';
import { DigestBatch, type SharedBatch } from './digest-batch.ts';
import { fileDigester } from './file-digester.ts';

serveParent({
  hash(location: string, shared: SharedBatch): void {
    const [batch, digestFile] = [new DigestBatch(shared), fileDigester(location)];
    while (batch.hashNext(digestFile));
  },
});
