import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { delimiter, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { EC2 } from '@aws-sdk/client-ec2';
import { shippedPath } from '../../../base/installation.ts';
import { LOOPBACK, startServer } from '../../../runtime/remote/testing/loopback.ts';

const MOTO = shippedPath('.cache', 'moto', 'bin', 'moto_server');
export const hasMoto = existsSync(MOTO);

/** Stands in for the plugin: it joins stdio to the port that the session names. */
const PLUGIN = `#!${process.execPath}
const [variable, , operation] = process.argv.slice(2);
if (operation !== 'StartSession') process.exit(2);
const socket = require('node:net').connect(new URL(JSON.parse(process.env[variable]).StreamUrl).port, '${LOOPBACK}');
process.stdin.pipe(socket).on('close', () => process.exit()).on('error', () => {}).pipe(process.stdout);
`;

/**
 * moto on loopback, with dummy credentials. It has no Session Manager and none of Canonical's
 * parameters, so those two calls are answered here, and a session leads to `sshPort`.
 */
export async function startAws(folder: string, sshPort: number, onSession: () => void) {
  const none = join(folder, 'none');
  const isolated = {
    AWS_ACCESS_KEY_ID: 'testing',
    AWS_SECRET_ACCESS_KEY: 'testing',
    AWS_REGION: 'us-east-1',
    AWS_PROFILE: '',
    AWS_SESSION_TOKEN: '',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_CONFIG_FILE: none,
    AWS_SHARED_CREDENTIALS_FILE: none,
  };
  const moto = await startServer((port) => [MOTO, '-H', LOOPBACK, '-p', String(port)], {
    ...process.env,
    ...isolated,
    // Python takes an empty name for a profile's.
    AWS_PROFILE: undefined,
  });
  const endpoint = `http://${LOOPBACK}:${moto.port}`;
  const settings = {
    endpoint,
    region: 'us-east-1',
    credentials: { accessKeyId: 'testing', secretAccessKey: 'testing' },
  };
  const ec2 = new EC2(settings);
  const sessions: unknown[] = [];
  const ssm = createServer(async (request, response) => {
    const body = JSON.parse(await text(request));
    const answer = (status: number, value: object) =>
      response.writeHead(status).end(JSON.stringify(value));
    if (request.headers['x-amz-target'] === 'AmazonSSM.GetParameter') {
      const { Images } = await ec2.describeImages({
        Filters: [{ Name: 'name', Values: ['ubuntu*'] }],
      });
      return answer(200, { Parameter: { Value: Images?.[0]?.ImageId } });
    }
    const { Reservations } = await ec2.describeInstances({ InstanceIds: [body.Target] });
    const isRunning = Reservations?.[0]?.Instances?.[0]?.State?.Name === 'running';
    // The first attempt comes before the instance's agent has connected.
    if (sessions.push(body) === 1 || !isRunning)
      return answer(400, { __type: 'TargetNotConnected' });
    onSession();
    return answer(200, {
      SessionId: 's',
      TokenValue: 't',
      StreamUrl: `ws://${LOOPBACK}:${sshPort}`,
    });
  });
  await once(ssm.listen(0, LOOPBACK), 'listening');
  writeFileSync(join(folder, 'session-manager-plugin'), PLUGIN, { mode: 0o755 });
  const services = ['', '_EC2', '_IAM', '_STS', '_CLOUDWATCH'];
  return {
    settings,
    ec2,
    sessions,
    env: {
      ...isolated,
      ...Object.fromEntries(services.map((service) => [`AWS_ENDPOINT_URL${service}`, endpoint])),
      AWS_ENDPOINT_URL_SSM: `http://${LOOPBACK}:${(ssm.address() as AddressInfo).port}`,
      AWS_IGNORE_CONFIGURED_ENDPOINT_URLS: 'false',
      PATH: `${folder}${delimiter}${process.env.PATH}`,
    },
    async stop() {
      ssm.close();
      await moto.stop();
    },
  };
}
