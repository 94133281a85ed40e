import { randomBytes } from 'node:crypto';
import type { _InstanceType, Subnet } from '@aws-sdk/client-ec2';
import { StudioError } from '../../base/errors.ts';
import type { Devbox } from '../../format/machines.ts';
import { sshConfigPath } from '../../runtime/remote/ssh-command.ts';
import { type Aws, unlessRefused } from './aws.ts';
import { hostOf, remoteNameOf } from './devbox-store.ts';

export const DEFAULTS = { instanceType: 'm8i.8xlarge', diskGib: 200, idleMinutes: 60 };
export const BACKSTOP = { hours: 6, cpuPercent: 2 };

export interface DevboxRequest {
  name: string;
  region?: string;
  profile?: string;
  instanceType?: string;
  diskGib?: number;
  idleMinutes?: number;
  subnet?: string;
}

async function chooseSubnet({ ec2, region }: Aws, type: string, id?: string): Promise<Subnet> {
  const { InstanceTypeOfferings: offerings = [] } = await ec2.describeInstanceTypeOfferings({
    LocationType: 'availability-zone',
    Filters: [{ Name: 'instance-type', Values: [type] }],
  });
  const filter = id
    ? { Name: 'subnet-id', Values: [id] }
    : { Name: 'default-for-az', Values: ['true'] };
  const { Subnets: subnets = [] } = await ec2.describeSubnets({ Filters: [filter] });
  const subnet = subnets.find(({ AvailabilityZone }) =>
    offerings.some(({ Location }) => Location === AvailabilityZone),
  );
  if (subnet) return subnet;
  throw new StudioError(
    'devbox-no-subnet',
    `${region} has no ${id ? `subnet ${id}` : 'default subnet'} in a zone that offers ${type}.`,
    'Pass --subnet with one that can reach the internet, or choose another --instance-type.',
  );
}

/** Canonical publishes the id of each region's current Ubuntu image under this name. */
function imageParameter(architecture: string): string {
  return `/aws/service/canonical/ubuntu/server/24.04/stable/current/${architecture}/hvm/ebs-gp3/ami-id`;
}

/** Settles what would be created. It only reads. */
export async function planDevbox(aws: Aws, request: DevboxRequest): Promise<Devbox> {
  const { account, partition, region, ec2, ssm } = aws;
  const { name, instanceType = DEFAULTS.instanceType } = request;
  const types = ec2.describeInstanceTypes({ InstanceTypes: [instanceType as _InstanceType] });
  const [type] = (await unlessRefused(/^InvalidInstanceType/, types))?.InstanceTypes ?? [];
  if (!type) {
    const message = `${region} has no instance type "${instanceType}".`;
    throw new StudioError('devbox-instance-type-unknown', message, 'Pass another --instance-type.');
  }
  const { SupportedArchitectures = [], SupportedFeatures = [] } = type.ProcessorInfo ?? {};
  const architecture = SupportedArchitectures.includes('arm64') ? 'arm64' : 'amd64';
  const image =
    (await ssm.getParameter({ Name: imageParameter(architecture) })).Parameter?.Value ?? '';
  const [details] = (await ec2.describeImages({ ImageIds: [image] })).Images ?? [];
  const subnet = await chooseSubnet(aws, instanceType, request.subnet);
  return {
    version: 1,
    name,
    resource: `${hostOf(name)}-${randomBytes(4).toString('hex')}`,
    account,
    partition,
    region,
    profile: request.profile ?? (process.env.AWS_PROFILE || null),
    instance_type: instanceType,
    nested_virtualization: SupportedFeatures.includes('nested-virtualization'),
    image,
    root_device: details?.RootDeviceName ?? '/dev/sda1',
    disk_gib: request.diskGib ?? DEFAULTS.diskGib,
    idle_minutes: request.idleMinutes ?? DEFAULTS.idleMinutes,
    vpc: subnet.VpcId ?? '',
    subnet: subnet.SubnetId ?? '',
  };
}

/** Refuses a setting that an existing devbox does not have, where ignoring it would mislead. */
export function requireSameSettings(devbox: Devbox, request: DevboxRequest): void {
  const settings = {
    region: [request.region, devbox.region],
    'instance-type': [request.instanceType, devbox.instance_type],
    disk: [request.diskGib, devbox.disk_gib],
    'idle-minutes': [request.idleMinutes, devbox.idle_minutes],
    subnet: [request.subnet, devbox.subnet],
  };
  for (const [flag, [wanted, actual]] of Object.entries(settings)) {
    if (wanted === undefined || wanted === actual) continue;
    throw new StudioError(
      'devbox-settings-fixed',
      `The devbox "${devbox.name}" was set up with --${flag} ${actual}, which cannot be changed.`,
      'Destroy it first, or create another with --name.',
    );
  }
}

/** Everything that a devbox consists of, as a kind and a description. */
export function partsOf(devbox: Devbox): [string, string][] {
  const { name, resource, instance_type, image, subnet, idle_minutes } = devbox;
  const kvm = devbox.nested_virtualization ? 'with' : 'without';
  return [
    [
      'EC2 instance',
      `${instance_type} ${kvm} nested virtualization, Ubuntu 24.04 (${image}), in ${subnet}`,
    ],
    ['', `stops after ${idle_minutes} idle minutes`],
    ['Disk', `${devbox.disk_gib} GiB gp3, encrypted; it costs while the instance is stopped too`],
    ['Security group', `${resource}: no inbound ports`],
    ['IAM role and profile', `${resource}: Session Manager and nothing else`],
    [
      'CloudWatch alarm',
      `${resource}: stops it after ${BACKSTOP.hours} hours under ${BACKSTOP.cpuPercent}% CPU`,
    ],
    [
      'SSH host',
      `${hostOf(name)}, with a key of its own and an Include line in ${sshConfigPath()}`,
    ],
    ['Remote engine', remoteNameOf(name)],
  ];
}
