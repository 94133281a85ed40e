import { PutObjectCommand } from '@aws-sdk/client-s3';
import { afterAll, afterEach, test as anyTest, beforeAll, expect, vi } from 'vitest';
import { verifyLocation } from '../../core/analysis/review/review.ts';
import { at, hostWriter, writeSample } from '../../core/storage/record/testing/memory-record.ts';
import { hasTestTools, startSeaweed } from '../../core/storage/record/testing/seaweed.ts';
import { s3Sink } from '../../core/storage/s3/s3-sink.ts';
import { boot, cli, cliJson, lab, writeRange } from '../testing/harness.ts';

const test = anyTest.runIf(hasTestTools);
let s3: Awaited<ReturnType<typeof startSeaweed>>;
beforeAll(async () => {
  s3 = await startSeaweed();
});
afterAll(() => s3.stop());
afterEach(() => {
  s3.setDown(false);
  vi.unstubAllEnvs();
});

function actAs(name: 'recorder' | 'reader', more = {}) {
  for (const [key, value] of Object.entries({ ...s3.envOf(name), ...more })) vi.stubEnv(key, value);
}

const intoS3 = { RANGE_STUDIO_EVIDENCE_SINK: 's3://records/runs/' };

test('a listing of more than one page is read to its end', async () => {
  actAs('recorder');
  const writer = hostWriter(s3Sink('s3://records/paged'));
  for (let index = 0; index < 1001; index++) writer.append('lines', `${index}`, at(index));
  await writer.checkpoint();
  await writer.seal();
  actAs('reader');
  const { writers } = await verifyLocation('s3://records/paged', { shallow: true });
  expect(writers.host).toMatchObject({ sealed: true, streams: { lines: { chunks: 1001 } } });
});

test('puts are conditional, and a changed object is found', async () => {
  actAs('recorder');
  const sink = s3Sink('s3://records/sample');
  const expectSeals = { host: await writeSample(sink) };
  const key = 'chunks/host/console/web/000000.bin';
  expect(await sink.put(key, Buffer.from('BOOTING'))).toBe('exists');
  await expect(verifyLocation(sink.location)).rejects.toMatchObject({ code: 's3-denied' });

  actAs('reader');
  const { badges } = await verifyLocation(`${sink.location}/`, { expectSeals });
  expect(badges).toMatchObject({ integrity: 'intact', anchor: 'anchored' });
  await s3.admin.send(
    new PutObjectCommand({ Bucket: 'records', Key: `sample/${key}`, Body: 'BOOTING' }),
  );
  expect((await verifyLocation(sink.location)).problems).toMatchObject([{ kind: 'chunk-digest' }]);

  await expect(verifyLocation('s3://records/none')).rejects.toMatchObject({
    code: 'record-not-found',
  });
  await expect(verifyLocation('s3://')).rejects.toMatchObject({ code: 'invalid-location' });
  s3.setDown(true);
  await expect(verifyLocation(sink.location)).rejects.toMatchObject({ code: 's3-unreachable' });
});

test('a store that never comes back leaves the record unsealed', async () => {
  actAs('recorder');
  const writer = hostWriter(s3Sink('s3://records/cut'), { finalizeBudgetMs: 1500 });
  writer.append('lines', 'stored', at(1));
  await expect
    .poll(async () => {
      await writer.checkpoint();
      return s3Sink('s3://records/cut').put('chunks/host/lines/000000.bin', Buffer.from('stored'));
    })
    .toBe('exists');
  s3.setDown(true);
  writer.append('lines', 'lost', at(2));
  expect(await writer.seal()).toBeUndefined();
  s3.setDown(false);
  actAs('reader');
  const { badges } = await verifyLocation('s3://records/cut');
  expect(badges).toMatchObject({ integrity: 'intact', seal: 'unsealed' });
});

test('a run carries on through an outage, whose loss is a gap', async () => {
  actAs('recorder', { ...intoS3, RANGE_STUDIO_EVIDENCE_BUFFER_MB: '0.25' });
  const { job, sh, events } = await boot(lab('outage'));
  s3.setDown(true);
  const hasGap = async () => {
    expect(await sh('attacker', 'busybox ping -q -c 40 -i 0.002 -s 1400 10.9.0.10')).toMatch(
      / 0% /,
    );
    return events.some(({ type, gaps }) => type === 'evidence' && gaps > 0);
  };
  await expect.poll(hasGap, { timeout: 60_000 }).toBe(true);
  s3.setDown(false);
  const binding = await job.stop();
  expect(events).toContainEqual(expect.objectContaining({ code: 'recording-trouble' }));
  expect(binding?.location).toMatch(/^s3:\/\/records\/runs\/outage-/);

  actAs('reader');
  const report = await verifyLocation(binding?.location ?? '', { expectSeals: binding?.seals });
  expect(report.badges).toEqual({
    integrity: 'intact',
    seal: 'complete',
    anchor: 'anchored',
    coverage: 'partial',
  });
  const capture = report.coverage.sources.find(({ stream }) => stream === 'pcap/lab');
  expect(capture?.uncovered.flatMap(({ causes }) => causes)).toContain('buffer-cap');
});

test('the reaper seals a record in S3 with credentials that can only put', async () => {
  actAs('recorder', intoS3);
  const { owner_pid, evidence } = await cliJson('up', writeRange(lab('killed')));
  process.kill(owner_pid, 'SIGKILL');
  await expect
    .poll(async () => (await cli(['reaper'])).stdout, { timeout: 60_000 })
    .toContain('killed');
  actAs('reader');
  const { findings, anchored } = await cliJson('receipt', evidence, '--unsigned');
  expect({ anchored, ...findings }).toMatchObject({
    anchored: true,
    seal: 'reaped',
    coverage: 'partial',
  });
});
