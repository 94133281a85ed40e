import type * as Sdk from '@aws-sdk/client-s3';
import { certificateComplaint, trustAuthorities, untrustedHint } from '../../base/authorities.ts';
import { messageOf } from '../../base/errors.ts';

const CONNECT_TIMEOUT_MS = 3000;
const SILENCE_TIMEOUT_MS = 10_000;

export interface S3 {
  sdk: typeof Sdk;
  client: Sdk.S3Client;
}

/** Not the SDK's own search, which with no region set waits on a cloud's metadata address. */
async function profileRegion(): Promise<string> {
  const config = await import('@smithy/core/config');
  const selectors = { ...config.NODE_REGION_CONFIG_OPTIONS, default: 'us-east-1' };
  return config.loadConfig(selectors, config.NODE_REGION_CONFIG_FILE_OPTIONS)();
}

/** The SDK is large, so it is loaded only for a location that needs it. */
export async function connectS3(maxAttempts: number): Promise<S3> {
  const { env } = process;
  // We bundle the SDK, so its advice to change Node is nothing that a user can act on.
  env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  const sdk = await import('@aws-sdk/client-s3');
  const endpoint = env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL;
  if (!endpoint?.startsWith('http:')) await trustAuthorities();
  let region = env.AWS_REGION || env.AWS_DEFAULT_REGION || (await profileRegion());
  const client = new sdk.S3Client({
    region: async () => region,
    followRegionRedirects: true,
    forcePathStyle: Boolean(endpoint),
    maxAttempts,
    requestHandler: { connectionTimeout: CONNECT_TIMEOUT_MS, socketTimeout: SILENCE_TIMEOUT_MS },
  });
  // The SDK follows a redirect and then forgets it, so that every request would be sent twice.
  client.middlewareStack.add(
    (next) => async (request) => {
      const answer = await next(request);
      const { headers } = answer.response as { headers: Record<string, string | undefined> };
      region = headers['x-amz-bucket-region'] ?? region;
      return answer;
    },
    { step: 'deserialize', priority: 'low' },
  );
  return { sdk, client };
}

export function httpStatusOf(error: unknown): number | undefined {
  return (error as Partial<Sdk.S3ServiceException> | null)?.$metadata?.httpStatusCode;
}

/** A refused connection to a name with several addresses has no message of its own. */
export function s3Complaint(error: unknown): string {
  const message = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  const hint = untrustedHint(error);
  return hint ? `${certificateComplaint(error)}. ${hint}` : message;
}
