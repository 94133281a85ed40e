import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { shippedPath } from '../../../base/installation.ts';
import { waitUntil } from '../../../base/waiting.ts';

const LOOPBACK = '127.0.0.1';
const ACTIONS = { admin: ['Admin'], recorder: ['Write'], reader: ['Read', 'List'] };
const PORT_FLAGS = ['master', 'volume', 'filer', 's3'].flatMap((s) => [
  `${s}.port`,
  `${s}.port.grpc`,
]);

/** `npm test` installs these, or says why it could not. */
export const testTool = (name: string): string => shippedPath('.cache', 'tools', 'bin', name);
export const hasTestTools = ['weed', 'cosign'].every((name) => existsSync(testTool(name)));

async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, LOOPBACK));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** A relay in front of the store, so that a test can take it away and bring it back. */
async function relayTo(port: number) {
  const open = new Set<Socket>();
  let isDown = false;
  const server = createServer((near) => {
    if (isDown) return void near.destroy();
    const far = connect(port, LOOPBACK);
    open.add(near.once('close', () => open.delete(near) && far.destroy()));
    near
      .on('error', () => {})
      .pipe(far.on('error', () => near.destroy()))
      .pipe(near);
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  const setDown = (down: boolean) => {
    isDown = down;
    if (down) for (const socket of open) socket.destroy();
  };
  return {
    server,
    setDown,
    endpoint: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`,
  };
}

/** SeaweedFS on loopback with the bucket `records`, and no contact with anything else. */
export async function startSeaweed() {
  const folder = mkdtempSync(join(tmpdir(), 'seaweed-'));
  const identities = Object.entries(ACTIONS).map(([name, actions]) => ({
    name,
    actions,
    credentials: [{ accessKey: name, secretKey: `${name}-secret` }],
  }));
  writeFileSync(join(folder, 's3.json'), JSON.stringify({ identities }));
  const ports = await freePorts(PORT_FLAGS.length);
  const flags = [
    ...[`dir=${folder}`, `ip=${LOOPBACK}`, `ip.bind=${LOOPBACK}`, `s3.ip.bind=${LOOPBACK}`],
    ...['master.telemetry=false', 'master.raftHashicorp', 'master.electionTimeout=1s'],
    ...['master.volumeSizeLimitMB=64', 'volume.max=32', 'volume.minFreeSpace=0'],
    ...['s3', `s3.config=${folder}/s3.json`, 's3.port.iceberg=0', 's3.iam=false'],
    ...[`filer.localSocket=${folder}/filer.sock`, `s3.localSocket=${folder}/s3.sock`],
    ...PORT_FLAGS.map((flag, index) => `${flag}=${ports[index]}`),
  ];
  const args = [`-logdir=${folder}`, 'server', ...flags.map((flag) => `-${flag}`)];
  const weed = spawn(testTool('weed'), args, { cwd: folder, stdio: 'ignore' });
  const exited = once(weed, 'exit');
  const { server, setDown, endpoint } = await relayTo(ports[PORT_FLAGS.indexOf('s3.port')]);
  const credentials = { accessKeyId: 'admin', secretAccessKey: 'admin-secret' };
  const admin = new S3Client({
    endpoint,
    credentials,
    region: 'us-east-1',
    forcePathStyle: true,
    maxAttempts: 1,
  });
  const stop = async () => {
    setDown(true);
    server.close();
    weed.kill('SIGKILL');
    await exited;
    rmSync(folder, { recursive: true, force: true });
    // It has no flag for where these go.
    PORT_FLAGS.forEach((flag, index) => {
      const name = `seaweedfs-${flag.replace('.port.', '-')}-${ports[index]}.sock`;
      if (flag.endsWith('.grpc')) rmSync(join('/tmp', name), { force: true });
    });
  };
  const takesPuts = async () => {
    if (weed.exitCode !== null) throw new Error(`SeaweedFS stopped; its log is in ${folder}.`);
    await admin.send(new CreateBucketCommand({ Bucket: 'records' })).catch(() => {});
    const put = new PutObjectCommand({ Bucket: 'records', Key: 'ready', Body: 'x'.repeat(9000) });
    return admin.send(put).then(Boolean, () => false);
  };
  if (!(await waitUntil(takesPuts, { timeoutMs: 120_000, intervalMs: 200 }))) {
    await stop();
    throw new Error('SeaweedFS did not start.');
  }
  /** The SDK's whole environment, so that it looks for credentials nowhere else. */
  const envOf = (name: keyof typeof ACTIONS) => ({
    AWS_ACCESS_KEY_ID: name,
    AWS_SECRET_ACCESS_KEY: `${name}-secret`,
    AWS_REGION: 'us-east-1',
    AWS_ENDPOINT_URL: endpoint,
    AWS_ENDPOINT_URL_S3: endpoint,
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_PROFILE: '',
    AWS_SESSION_TOKEN: '',
    AWS_CONFIG_FILE: join(folder, 'none'),
    AWS_SHARED_CREDENTIALS_FILE: join(folder, 'none'),
  });
  return { admin, envOf, setDown, stop };
}
