import type * as Sdk from '@aws-sdk/client-s3';
import { messageOf } from '../../errors.ts';

const CONNECT_TIMEOUT_MS = 3000;
const SILENCE_TIMEOUT_MS = 10_000;

export interface S3 {
  sdk: typeof Sdk;
  client: Sdk.S3Client;
}

/** The SDK is large, so it is loaded only for a location that needs it. */
export async function connectS3(maxAttempts: number): Promise<S3> {
  const { env } = process;
  // We bundle the SDK, so its advice to change Node is nothing that a user can act on.
  env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  const sdk = await import('@aws-sdk/client-s3');
  const client = new sdk.S3Client({
    region: env.AWS_REGION || env.AWS_DEFAULT_REGION || 'us-east-1',
    followRegionRedirects: true,
    forcePathStyle: Boolean(env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL),
    maxAttempts,
    requestHandler: { connectionTimeout: CONNECT_TIMEOUT_MS, socketTimeout: SILENCE_TIMEOUT_MS },
  });
  return { sdk, client };
}

export function httpStatusOf(error: unknown): number | undefined {
  return (error as Partial<Sdk.S3ServiceException> | null)?.$metadata?.httpStatusCode;
}

/** A refused connection to a name with several addresses has no message of its own. */
export function s3Complaint(error: unknown): string {
  return messageOf(error instanceof AggregateError ? error.errors[0] : error);
}
