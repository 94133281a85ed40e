import type { CloudWatch } from '@aws-sdk/client-cloudwatch';
import type { EC2 } from '@aws-sdk/client-ec2';
import type { IAM } from '@aws-sdk/client-iam';
import type { SSM } from '@aws-sdk/client-ssm';
import type { ErrorCode } from '../../base/error-codes.ts';
import { errnoOf, messageOf, StudioError } from '../../base/errors.ts';
import type { Devbox } from '../../format/machines.ts';

const CONNECT_TIMEOUT_MS = 10_000;
const SILENCE_TIMEOUT_MS = 60_000;
const BAD_CREDENTIALS =
  /^(CredentialsProviderError|TokenProviderError|ExpiredToken|InvalidClientTokenId|AuthFailure|SignatureDoesNotMatch|RequestExpired)/;

export interface Aws {
  account: string;
  partition: string;
  region: string;
  ec2: EC2;
  ssm: SSM;
  iam(): Promise<IAM>;
  cloudWatch(): Promise<CloudWatch>;
}

/** The name that AWS gave a refusal, such as `NoSuchEntityException`. */
function refusalName(error: unknown): string {
  return error instanceof Error ? error.name : '';
}

/** Turns the refusals that mean "it is so already" into undefined. */
export async function unlessRefused<T>(names: RegExp, request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (names.test(refusalName(error))) return undefined;
    throw error;
  }
}

function awsFailure(error: unknown): unknown {
  const name = refusalName(error);
  const message = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  const failure = (code: ErrorCode, text: string, hint: string): StudioError =>
    new StudioError(code, text.replace(/\s+/g, ' '), hint, { cause: error });
  if (error instanceof StudioError) return error;
  if (/^Region (is missing|not accepted)/.test(message)) {
    const hint = 'Pass --region, such as eu-west-2, or set one with `aws configure`.';
    return failure('devbox-region-missing', 'No valid AWS region is configured.', hint);
  }
  if (BAD_CREDENTIALS.test(name)) {
    const hint = 'Log in with `aws sso login` or `aws configure`, or pass --profile.';
    return failure('devbox-credentials-missing', `AWS did not accept you: ${message}`, hint);
  }
  if (/^(AccessDenied|UnauthorizedOperation)/.test(name)) {
    const hint = 'Ask for the permissions that docs/remote.md lists, then run it again.';
    return failure('devbox-access-denied', `AWS refused: ${message}`, hint);
  }
  if (!(error instanceof Error && '$metadata' in error)) return error;
  if (errnoOf(error) || name === 'TimeoutError') {
    const hint = 'Check your connection and the region, then run it again.';
    return failure('devbox-aws-unreachable', `AWS cannot be reached: ${message}`, hint);
  }
  const hint = 'Mend that and run it again: it carries on where it stopped.';
  return failure('devbox-aws-refused', `AWS refused (${name}): ${message}`, hint);
}

async function connect(region: string | undefined, profile: string | undefined): Promise<Aws> {
  // We bundle the SDK, so its advice to change Node is nothing that a user can act on.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  const settings = {
    region: region ?? (process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION || undefined),
    profile,
    requestHandler: { connectionTimeout: CONNECT_TIMEOUT_MS, socketTimeout: SILENCE_TIMEOUT_MS },
  };
  // The SDK is large, so each part is loaded when it is first needed.
  const sts = new (await import('@aws-sdk/client-sts')).STS(settings);
  const { Account = '', Arn = '' } = await sts.getCallerIdentity({});
  return {
    account: Account,
    partition: Arn.split(':')[1] ?? 'aws',
    region: await sts.config.region(),
    ec2: new (await import('@aws-sdk/client-ec2')).EC2(settings),
    ssm: new (await import('@aws-sdk/client-ssm')).SSM(settings),
    iam: async () => new (await import('@aws-sdk/client-iam')).IAM(settings),
    cloudWatch: async () => new (await import('@aws-sdk/client-cloudwatch')).CloudWatch(settings),
  };
}

/** Does work in AWS, and gives what fails a code and a hint. Given a devbox, in its account. */
export async function withAws<T>(
  { region, profile, account }: Partial<Pick<Devbox, 'region' | 'profile' | 'account'>>,
  work: (aws: Aws) => Promise<T>,
): Promise<T> {
  try {
    const aws = await connect(region, profile ?? undefined);
    // In another account nothing would be found, and a machine that still costs would be forgotten.
    if (account && aws.account !== account) {
      throw new StudioError(
        'devbox-account-differs',
        `The devbox is in the AWS account ${account}, and your credentials are for ${aws.account}.`,
        'Use the credentials that created it.',
      );
    }
    return await work(aws);
  } catch (error) {
    throw awsFailure(error);
  }
}
