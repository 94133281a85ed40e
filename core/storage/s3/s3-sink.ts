import type { Sink } from '../../format/sink.ts';
import { parseS3 } from './address.ts';
import { connectS3, httpStatusOf, type S3, s3Complaint } from './client.ts';

const PRECONDITION_FAILED = 412;

/** Every put is conditional, so the store itself refuses to overwrite. */
export function s3Sink(location: string): Sink {
  let connection: Promise<S3> | undefined;
  return {
    location,
    async put(key: string, bytes: Uint8Array): Promise<'stored' | 'exists'> {
      const { bucket, prefix } = parseS3(location);
      // The writer retries. A hidden retry of a put that landed would look like another's file.
      connection ??= connectS3(1);
      const { sdk, client } = await connection;
      const object = { Bucket: bucket, Key: prefix + key, Body: bytes, IfNoneMatch: '*' };
      try {
        await client.send(new sdk.PutObjectCommand(object));
        return 'stored';
      } catch (error) {
        if (httpStatusOf(error) === PRECONDITION_FAILED) return 'exists';
        throw new Error(s3Complaint(error), { cause: error });
      }
    },
  };
}
