import { execFile } from 'node:child_process';
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { CloudWatch } from '@aws-sdk/client-cloudwatch';
import { IAM } from '@aws-sdk/client-iam';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { isRoot } from '../../core/base/processes.ts';
import { devboxPath } from '../../core/base/state-paths.ts';
import { chooseEngine, listChoices } from '../../core/run/choices.ts';
import { devboxStatus, devboxStop, devboxUp } from '../../core/run/devbox/devbox.ts';
import { readDevbox, saveDevbox } from '../../core/run/devbox/devbox-store.ts';
import { hasMoto, startAws } from '../../core/run/devbox/testing/aws-stand-in.ts';
import { connectEngine } from '../../core/runtime/docker/engine/connect.ts';
import { describeEngine } from '../../core/runtime/docker/engine/status.ts';
import { hasSshd, startSshd } from '../../core/runtime/remote/testing/sshd.ts';
import { cli, cliJson, engine } from '../testing/harness.ts';

// Only root's sshd has the engine at the path where a devbox has it.
test.runIf(hasMoto && hasSshd && isRoot())(
  'a devbox is created, stopped, woken and destroyed',
  async () => {
    const sshd = await startSshd(engine.address.replace('unix://', ''));
    onTestFinished(sshd.stop);
    const installKey = () =>
      cpSync(devboxPath('default', 'id_ed25519.pub'), sshd.path('more_keys'));
    const aws = await startAws(sshd.path(''), sshd.relay.port, installKey);
    onTestFinished(aws.stop);
    for (const [name, value] of Object.entries({ ...sshd.env, ...aws.env }))
      vi.stubEnv(name, value);
    onTestFinished(() => void vi.unstubAllEnvs());
    const [iam, cloudWatch] = [new IAM(aws.settings), new CloudWatch(aws.settings)];
    const inventory = async () => ({
      instances: (await aws.ec2.describeInstances({})).Reservations.flatMap(
        ({ Instances }) => Instances,
      ).filter(({ State }) => State.Name !== 'terminated'),
      groups: (await aws.ec2.describeSecurityGroups({})).SecurityGroups.filter(
        ({ GroupName }) => GroupName !== 'default',
      ),
      roles: (await iam.listRoles({})).Roles,
      profiles: (await iam.listInstanceProfiles({})).InstanceProfiles,
      alarms: (await cloudWatch.describeAlarms({})).MetricAlarms ?? [],
    });
    const NOTHING = { instances: [], groups: [], roles: [], profiles: [], alarms: [] };
    const config = () => readFileSync(sshd.path('config'), 'utf8');

    const unconfirmed = await cli(['devbox', 'up', '--json']);
    expect(unconfirmed.json.code).toBe('not-confirmed');
    expect(unconfirmed.stderr).toMatch(
      /account 123456789012 .*m8i\.8xlarge with nested.*no inbound ports/s,
    );
    expect([await inventory(), config(), await readDevbox('default')]).toEqual([
      NOTHING,
      sshd.config,
      undefined,
    ]);

    // This sshd has no user "ubuntu", and a line above the Include wins over it.
    const include = `Include "${devboxPath('default', 'ssh_config')}"\n`;
    writeFileSync(sshd.path('config'), `User root\n${include}${sshd.config}`);
    const status = await cliJson('devbox', 'up', '--yes', '--idle-minutes', '45');
    expect(status).toMatchObject({
      state: 'running',
      remote: 'devbox',
      ssh_host: 'range-studio-devbox',
    });
    const id = status.instance_id;
    const made = await inventory();
    expect(made).toMatchObject({
      instances: [
        {
          InstanceId: id,
          InstanceType: 'm8i.8xlarge',
          MetadataOptions: { HttpTokens: 'required', HttpPutResponseHopLimit: 1 },
          SecurityGroups: [{ GroupId: made.groups[0].GroupId }],
          IamInstanceProfile: { Arn: made.profiles[0].Arn },
        },
      ],
      groups: [{ IpPermissions: [] }],
      profiles: [{ Roles: [{ RoleName: made.roles[0].RoleName }] }],
      alarms: [
        { Dimensions: [{ Value: id }], AlarmActions: ['arn:aws:automate:us-east-1:ec2:stop'] },
      ],
    });
    expect(made.alarms[0].Period * made.alarms[0].EvaluationPeriods).toBe(6 * 3600);
    const { UserData } = await aws.ec2.describeInstanceAttribute({
      InstanceId: id,
      Attribute: 'userData',
    });
    const userData = Buffer.from(UserData.Value, 'base64').toString();
    expect(parse(userData).ssh_authorized_keys).toEqual([
      readFileSync(sshd.path('more_keys'), 'utf8').trim(),
    ]);
    expect(userData).toContain('range-studio-is-idle 45');
    expect(aws.sessions[0]).toEqual({
      Target: id,
      DocumentName: 'AWS-StartSSHSession',
      Parameters: { portNumber: ['22'] },
    });

    const quietly = { say() {}, confirm: () => expect.unreachable() };
    const resize = devboxUp({ name: 'default', instanceType: 't3.large' }, [], quietly);
    await expect(resize).rejects.toMatchObject({ code: 'devbox-settings-fixed' });

    // Looking at a stopped devbox leaves it stopped; ssh and a run each start it.
    await devboxStop('default', () => {});
    await chooseEngine('devbox');
    expect((await describeEngine()).state).toBe('idle');
    expect((await devboxStatus('default')).state).toBe('stopped');
    const ssh = ['-F', sshd.path('config'), 'range-studio-devbox', 'echo inside'];
    expect((await promisify(execFile)('ssh', ssh)).stdout).toBe('inside\n');
    expect((await devboxStop('default', () => {})).state).toBe('stopped');
    expect((await connectEngine()).address).toBe('ssh://range-studio-devbox');
    expect((await devboxStatus('default')).state).toBe('running');

    const stored = await readDevbox('default');
    await saveDevbox({ ...stored, account: '999999999999' });
    await expect(devboxStatus('default')).rejects.toMatchObject({ code: 'devbox-account-differs' });
    await saveDevbox(stored);

    await cliJson('devbox', 'destroy', '--yes');
    expect([await inventory(), config()]).toEqual([NOTHING, `User root\n${sshd.config}`]);
    expect(existsSync(devboxPath('default'))).toBe(false);
    expect((await listChoices()).choices.filter(({ chosen }) => chosen)).toMatchObject([
      { name: 'default' },
    ]);
  },
);
