/** Against a stand-in store, for the answers that a healthy one never gives. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readRange } from '../../format/source.ts';
import { s3Source } from './s3-source.ts';

const LISTING = `<ListBucketResult><Contents><Key>run/a</Key><Size>5</Size><ETag>"one"</ETag></Contents></ListBucketResult>`;
const refusal = (code) => `<Error><Code>${code}</Code><Message>No.</Message></Error>`;

async function readFrom(answer) {
  const store = createServer((request, response) => {
    const [status, body] = request.url.includes('list-type')
      ? [200, LISTING]
      : answer(request.headers);
    response.writeHead(status, { 'Content-Length': body.length }).end(body);
  });
  await once(store.listen(0, '127.0.0.1'), 'listening');
  vi.stubEnv('AWS_ENDPOINT_URL_S3', `http://127.0.0.1:${store.address().port}`);
  vi.stubEnv('AWS_PROFILE', undefined);
  vi.stubEnv('AWS_ACCESS_KEY_ID', 'test');
  vi.stubEnv('AWS_SECRET_ACCESS_KEY', 'test');
  onTestFinished(() => {
    vi.unstubAllEnvs();
    store.close().closeAllConnections();
  });
  const source = await s3Source('s3://bucket/run');
  return readRange(source, 'a', 1, 3).then(
    (bytes) => Buffer.from(bytes).toString(),
    ({ code }) => code,
  );
}

const holding = (etag, text) => (headers) =>
  (headers['if-match'] ?? etag) === etag ? [206, text] : [412, refusal('PreconditionFailed')];

test.each([
  ['is as listed', holding('"one"', 'bcd'), 'bcd'],
  ['was replaced', holding('"two"', 'BCD'), 'record-changed'],
  ['was deleted', () => [404, refusal('NoSuchKey')], 'record-changed'],
  ['is in Glacier', () => [403, refusal('InvalidObjectState')], 's3-archived'],
  ['comes whole, despite the range', () => [200, 'abcde'], 's3-unreachable'],
])('reading an object that %s', async (_, answer, result) => {
  expect(await readFrom(answer)).toBe(result);
});
