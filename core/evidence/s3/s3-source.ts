import { StudioError } from '../../errors.ts';
import { LIMITS } from '../limits.ts';
import { isLitter } from '../litter.ts';
import type { Source } from '../source.ts';
import { parseS3 } from './address.ts';
import { connectS3, httpStatusOf, s3Complaint } from './client.ts';

const ATTEMPTS = 3;

function readFailure(location: string, error: unknown): StudioError {
  if (error instanceof StudioError) return error;
  const message = `${location} could not be read: ${s3Complaint(error)}`;
  const status = httpStatusOf(error);
  if (status === 404)
    return new StudioError('record-not-found', message, "Check the bucket's name.");
  if (status === 403 || (error as Error).name === 'CredentialsProviderError') {
    const hint =
      'Use AWS credentials that may list and get it. Those of the recorder may only put.';
    return new StudioError('s3-denied', message, hint);
  }
  const hint = 'Check the network, AWS_REGION and, for another store, AWS_ENDPOINT_URL.';
  return new StudioError('s3-unreachable', message, hint);
}

/** Reads a prefix as it was when opened. */
export async function s3Source(location: string): Promise<Source> {
  const { bucket, prefix } = parseS3(location);
  const { sdk, client } = await connectS3(ATTEMPTS);
  const sizes = new Map<string, number>();
  const fail = (error: unknown): never => {
    throw readFailure(location, error);
  };

  async function listAll(): Promise<void> {
    for await (const page of sdk.paginateListObjectsV2(
      { client },
      { Bucket: bucket, Prefix: prefix },
    )) {
      for (const { Key = '', Size = 0 } of page.Contents ?? []) {
        const key = Key.slice(prefix.length);
        const isFolder = Key.endsWith('/');
        if (!isFolder && !key.split('/').some(isLitter)) sizes.set(key, Size);
      }
      if (sizes.size <= LIMITS.files) continue;
      const message = `${location} holds more than ${LIMITS.files} files.`;
      throw new StudioError('record-too-large', message, 'Name the prefix of one record.');
    }
  }

  async function read(key: string, offset: number, into: Uint8Array): Promise<number> {
    const end = Math.min(offset + into.length, sizes.get(key) ?? 0);
    if (end <= offset) return 0;
    const object = { Bucket: bucket, Key: prefix + key, Range: `bytes=${offset}-${end - 1}` };
    const { Body } = await client.send(new sdk.GetObjectCommand(object));
    const bytes = (await Body?.transformToByteArray())?.subarray(0, into.length) ?? [];
    into.set(bytes);
    return bytes.length;
  }

  await listAll().catch(fail);
  return {
    location,
    list: async (folder) =>
      [...sizes.keys()].filter((key) => folder === undefined || key.startsWith(`${folder}/`)),
    size: async (key) => sizes.get(key),
    read: (key, offset, into) => read(key, offset, into).catch(fail),
  };
}
