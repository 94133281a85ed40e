/** Each step finds what an earlier attempt made, so that creating and deleting can be repeated. */

import { randomUUID } from 'node:crypto';
import type { _InstanceType, RunInstancesRequest } from '@aws-sdk/client-ec2';
import { messageOf } from '../../base/errors.ts';
import type { Devbox } from '../../format/machines.ts';
import { type Aws, unlessRefused } from './aws.ts';
import { cloudConfig } from './cloud-config.ts';
import { BACKSTOP } from './devbox-plan.ts';
import { awaitState, findInstance, OWNER_TAG, patiently, type Say } from './instance.ts';

const POLICY_NAME = 'session-manager';
const ALARM_PERIOD_SECONDS = 900;

// AmazonSSMManagedInstanceCore would also let this machine read every parameter in the account.
const SESSION_ACTIONS = [
  'ssm:UpdateInstanceInformation',
  'ssmmessages:CreateControlChannel',
  'ssmmessages:CreateDataChannel',
  'ssmmessages:OpenControlChannel',
  'ssmmessages:OpenDataChannel',
];

function policyAllowing(statement: object): string {
  return JSON.stringify({ Version: '2012-10-17', Statement: [{ Effect: 'Allow', ...statement }] });
}

function tagsOf({ resource }: Devbox): { Key: string; Value: string }[] {
  return ['Name', OWNER_TAG].map((Key) => ({ Key, Value: resource }));
}

async function ensureRole(aws: Aws, devbox: Devbox): Promise<void> {
  const iam = await aws.iam();
  const [RoleName, InstanceProfileName, Tags] = [devbox.resource, devbox.resource, tagsOf(devbox)];
  const trust = policyAllowing({
    Principal: { Service: 'ec2.amazonaws.com' },
    Action: 'sts:AssumeRole',
  });
  await unlessRefused(
    /^EntityAlreadyExists/,
    iam.createRole({ RoleName, AssumeRolePolicyDocument: trust, Tags }),
  );
  const PolicyDocument = policyAllowing({ Action: SESSION_ACTIONS, Resource: '*' });
  await iam.putRolePolicy({ RoleName, PolicyName: POLICY_NAME, PolicyDocument });
  await unlessRefused(
    /^EntityAlreadyExists/,
    iam.createInstanceProfile({ InstanceProfileName, Tags }),
  );
  // A profile holds one role, so the limit says that ours is there.
  await unlessRefused(
    /^LimitExceeded/,
    iam.addRoleToInstanceProfile({ InstanceProfileName, RoleName }),
  );
}

async function findGroup({ ec2 }: Aws, { resource, vpc }: Devbox): Promise<string | undefined> {
  const Filters = [
    { Name: 'group-name', Values: [resource] },
    { Name: 'vpc-id', Values: [vpc] },
  ];
  return (await ec2.describeSecurityGroups({ Filters })).SecurityGroups?.[0]?.GroupId;
}

async function ensureGroup(aws: Aws, devbox: Devbox): Promise<string> {
  const existing = await findGroup(aws, devbox);
  if (existing) return existing;
  const { GroupId = '' } = await aws.ec2.createSecurityGroup({
    GroupName: devbox.resource,
    Description: 'Range Studio devbox: no inbound ports',
    VpcId: devbox.vpc,
    TagSpecifications: [{ ResourceType: 'security-group', Tags: tagsOf(devbox) }],
  });
  return GroupId;
}

function launchRequest(devbox: Devbox, group: string, publicKey: string): RunInstancesRequest {
  const disk = { VolumeSize: devbox.disk_gib, Encrypted: true, DeleteOnTermination: true };
  return {
    ClientToken: randomUUID(),
    MinCount: 1,
    MaxCount: 1,
    ImageId: devbox.image,
    InstanceType: devbox.instance_type as _InstanceType,
    SubnetId: devbox.subnet,
    SecurityGroupIds: [group],
    IamInstanceProfile: { Name: devbox.resource },
    UserData: Buffer.from(cloudConfig(publicKey, devbox.idle_minutes)).toString('base64'),
    BlockDeviceMappings: [{ DeviceName: devbox.root_device, Ebs: { VolumeType: 'gp3', ...disk } }],
    InstanceInitiatedShutdownBehavior: 'stop',
    // One hop keeps the instance's credentials from guests, which are a hop further.
    MetadataOptions: { HttpTokens: 'required', HttpPutResponseHopLimit: 1 },
    ...(devbox.nested_virtualization && { CpuOptions: { NestedVirtualization: 'enabled' } }),
    TagSpecifications: (['instance', 'volume'] as const).map((ResourceType) => ({
      ResourceType,
      Tags: tagsOf(devbox),
    })),
  };
}

export async function createInstance(
  aws: Aws,
  devbox: Devbox,
  publicKey: string,
  say: Say,
): Promise<void> {
  say('Creating the role and the security group…');
  await ensureRole(aws, devbox);
  const request = launchRequest(devbox, await ensureGroup(aws, devbox), publicKey);
  say('Creating the instance…');
  // EC2 learns of a new profile or group some seconds after it is made.
  const launch = (): Promise<boolean> =>
    aws.ec2.runInstances(request).then(Boolean, (error: unknown) => {
      if (/Invalid IAM Instance Profile|security group .* does not exist/i.test(messageOf(error)))
        return false;
      throw error;
    });
  await patiently(devbox, () => 'get its role', launch);
  await awaitState(aws, devbox, 'pending', 'running');
}

/** Stops the instance from outside, should its own timer fail. */
export async function ensureAlarm(aws: Aws, devbox: Devbox, instanceId: string): Promise<void> {
  await (await aws.cloudWatch()).putMetricAlarm({
    AlarmName: devbox.resource,
    AlarmDescription: 'Stops an idle Range Studio devbox',
    Namespace: 'AWS/EC2',
    MetricName: 'CPUUtilization',
    Dimensions: [{ Name: 'InstanceId', Value: instanceId }],
    Statistic: 'Maximum',
    Period: ALARM_PERIOD_SECONDS,
    EvaluationPeriods: (BACKSTOP.hours * 3600) / ALARM_PERIOD_SECONDS,
    ComparisonOperator: 'LessThanThreshold',
    Threshold: BACKSTOP.cpuPercent,
    // The hours for which it was stopped must not count against it when it starts.
    TreatMissingData: 'notBreaching',
    AlarmActions: [`arn:${devbox.partition}:automate:${devbox.region}:ec2:stop`],
  });
}

export async function deleteResources(aws: Aws, devbox: Devbox, say: Say): Promise<void> {
  const { InstanceId: id } = (await findInstance(aws, devbox)) ?? {};
  if (id) {
    say(`Terminating ${id}…`);
    await aws.ec2.terminateInstances({ InstanceIds: [id] });
    await awaitState(aws, devbox, 'absent');
  }
  say('Deleting the alarm, the security group and the role…');
  const cloudWatch = await aws.cloudWatch();
  await unlessRefused(
    /^ResourceNotFound/,
    cloudWatch.deleteAlarms({ AlarmNames: [devbox.resource] }),
  );
  const GroupId = await findGroup(aws, devbox);
  // The instance's network interface outlives it by a moment.
  const deleteGroup = async (): Promise<boolean> =>
    Boolean(await unlessRefused(/^DependencyViolation/, aws.ec2.deleteSecurityGroup({ GroupId })));
  if (GroupId) await patiently(devbox, () => 'release its security group', deleteGroup);
  const iam = await aws.iam();
  const [RoleName, InstanceProfileName] = [devbox.resource, devbox.resource];
  const gone = /^NoSuchEntity/;
  await unlessRefused(gone, iam.removeRoleFromInstanceProfile({ InstanceProfileName, RoleName }));
  await unlessRefused(gone, iam.deleteInstanceProfile({ InstanceProfileName }));
  await unlessRefused(gone, iam.deleteRolePolicy({ RoleName, PolicyName: POLICY_NAME }));
  await unlessRefused(gone, iam.deleteRole({ RoleName }));
}
