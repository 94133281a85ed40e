import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { scratchHome } from '../vault/testing/sample.ts';
import { s3Sink } from './s3-sink.ts';

const config = join(scratchHome(afterAll), 'config');
writeFileSync(config, '[profile near]\nregion = eu-west-2\n[profile far]\nregion = us-west-1\n');

/** The region that each request was signed for, by a stand-in whose bucket is in eu-west-2. */
async function regionsOfThreePuts(profile: string) {
  const regions: string[] = [];
  const store = createServer((request, response) => {
    const [, , region] = request.headers.authorization.split('/');
    regions.push(region);
    request.resume().on('end', () => {
      if (region === 'eu-west-2') return response.end();
      response.writeHead(301, { 'x-amz-bucket-region': 'eu-west-2' });
      response.end('<Error><Code>PermanentRedirect</Code></Error>');
    });
  });
  await once(store.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    vi.unstubAllEnvs();
    store.close().closeAllConnections();
  });
  const credentials = `${config}-${profile}`;
  writeFileSync(credentials, `[${profile}]\naws_access_key_id = a\naws_secret_access_key = b\n`);
  vi.stubEnv('AWS_ENDPOINT_URL_S3', `http://127.0.0.1:${store.address().port}`);
  vi.stubEnv('AWS_CONFIG_FILE', config);
  vi.stubEnv('AWS_SHARED_CREDENTIALS_FILE', credentials);
  vi.stubEnv('AWS_PROFILE', profile);
  vi.stubEnv('AWS_EC2_METADATA_DISABLED', 'true');
  for (const name of ['AWS_REGION', 'AWS_DEFAULT_REGION']) vi.stubEnv(name, undefined);
  const sink = s3Sink('s3://bucket/run');
  for (const key of 'abc') expect(await sink.put(key, Buffer.from(key))).toBe('stored');
  return regions;
}

test("the profile's region is used, and a bucket elsewhere costs one put and no more", async () => {
  expect(await regionsOfThreePuts('near')).toEqual(Array(3).fill('eu-west-2'));
  expect(await regionsOfThreePuts('far')).toEqual(['us-west-1', ...Array(3).fill('eu-west-2')]);
});
