import { StudioError } from '../../base/errors.ts';

export const isS3 = (location: string): boolean => location.startsWith('s3://');

/** The prefix is empty, or ends in `/`. */
export function parseS3(location: string): { bucket: string; prefix: string } {
  const [, bucket, path = ''] = /^s3:\/\/([\w.-]{3,255})(?:\/(.*))?$/.exec(location) ?? [];
  if (!bucket) {
    const message = `${JSON.stringify(location)} does not name a bucket.`;
    throw new StudioError('invalid-location', message, 'Write it as s3://BUCKET/PREFIX.');
  }
  const prefix = path.replace(/\/+$/, '');
  return { bucket, prefix: prefix && `${prefix}/` };
}
