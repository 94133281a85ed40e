import type { Readable } from 'node:stream';
import { StudioError } from '../../base/errors.ts';
import { isLitter } from '../../format/litter.ts';
import { LIMITS } from '../../format/record/limits.ts';
import type { Source } from '../../format/source.ts';
import { parseS3 } from './address.ts';
import { connectS3, httpStatusOf, s3Complaint } from './client.ts';

const ATTEMPTS = 3;
const PAGE_KEYS = 1000;

function readFailure(location: string, error: unknown): StudioError {
  if (error instanceof StudioError) return error;
  const message = `${location} could not be read: ${s3Complaint(error)}`;
  const status = httpStatusOf(error);
  const { name } = error as Error;
  if (status === 412 || status === 416 || name === 'NoSuchKey') {
    const hint = 'Verify a copy that nothing else is writing to.';
    return new StudioError('record-changed', `${location} changed while it was being read.`, hint);
  }
  if (name === 'InvalidObjectState') {
    const hint = 'Restore its objects from their archive storage class, then try again.';
    return new StudioError('s3-archived', message, hint);
  }
  if (status === 404)
    return new StudioError('record-not-found', message, "Check the bucket's name.");
  if (status === 403 || name === 'CredentialsProviderError') {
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
  const objects = new Map<string, { size: number; etag?: string }>();
  const fail = (error: unknown): never => {
    throw readFailure(location, error);
  };

  async function listAll(): Promise<void> {
    let listed = 0;
    for await (const page of sdk.paginateListObjectsV2(
      { client },
      { Bucket: bucket, Prefix: prefix },
    )) {
      for (const { Key = '', Size = 0, ETag } of page.Contents ?? []) {
        const key = Key.slice(prefix.length);
        const isFolder = Key.endsWith('/');
        if (!isFolder && !key.split('/').some(isLitter))
          objects.set(key, { size: Size, etag: ETag });
      }
      // Empty pages and litter count too, or a listing could go on forever.
      listed += page.Contents?.length || PAGE_KEYS;
      if (listed <= LIMITS.files) continue;
      const message = `${location} holds more than ${LIMITS.files} files.`;
      throw new StudioError('record-too-large', message, 'Name the prefix of one record.');
    }
  }

  async function read(key: string, offset: number, into: Uint8Array): Promise<number> {
    const { size = 0, etag } = objects.get(key) ?? {};
    const end = Math.min(offset + into.length, size);
    if (end <= offset) return 0;
    const Range = `bytes=${offset}-${end - 1}`;
    // Held to the listed version, so that what is shown later is what was hashed.
    const object = { Bucket: bucket, Key: prefix + key, Range, IfMatch: etag };
    const { Body, ContentLength } = await client.send(new sdk.GetObjectCommand(object));
    const body = Body as Readable;
    // The wrong bytes would read as tampering.
    if (ContentLength !== undefined && ContentLength !== end - offset) {
      body.destroy();
      throw new Error(`the store sent ${ContentLength} bytes for the range ${Range} of ${key}`);
    }
    let filled = 0;
    for await (const piece of body as AsyncIterable<Buffer>) {
      if (filled + piece.length > end - offset)
        throw new Error(`the store sent too much of ${key}`);
      filled += piece.copy(into, filled);
    }
    return filled;
  }

  await listAll().catch(fail);
  return {
    location,
    list: async (folder) =>
      [...objects.keys()].filter((key) => folder === undefined || key.startsWith(`${folder}/`)),
    size: async (key) => objects.get(key)?.size,
    read: (key, offset, into) => read(key, offset, into).catch(fail),
  };
}
