import { StudioError } from '../../base/errors.ts';
import type { Source } from '../../format/source.ts';
import type { Digester } from '../../verify/inputs.ts';
import { folderSource } from '../folder/folder-source.ts';
import { locateRecord } from '../folder/locate.ts';
import { parallelDigester } from '../folder/parallel-digester.ts';
import { isS3 } from '../s3/address.ts';

/** The record at or inside a folder, or at an `s3://` prefix. Use it in a worker: reads may block. */
export async function openRecord(path: string): Promise<{ source: Source; digester: Digester }> {
  if (!isS3(path)) {
    const source = folderSource(await locateRecord(path));
    return { source, digester: parallelDigester(source.location) };
  }
  const { s3Source } = await import('../s3/s3-source.ts');
  const { remoteDigester } = await import('../s3/remote-digester.ts');
  const source = await s3Source(path);
  if ((await source.list('manifests')).length > 0) {
    return { source, digester: remoteDigester(source) };
  }
  const hint = 'Name the prefix that holds "manifests" and "chunks".';
  if ((await source.list()).length === 0) {
    throw new StudioError('record-not-found', `There is nothing at ${path}.`, hint);
  }
  throw new StudioError('not-a-record', `${path} is not a record: it has no "manifests".`, hint);
}
