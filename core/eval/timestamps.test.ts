import { X509Certificate } from 'node:crypto';
import {
  appendFileSync,
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { readEval } from '../analysis/eval/open-eval.ts';
import { issueReceipt, stampReceipt, verifyReceipt } from '../analysis/review/receipt/receipt.ts';
import { verifyLocation } from '../analysis/review/review.ts';
import { PLAYED } from '../analysis/review/testing/rewritten-run.ts';
import { verifyEvidence } from '../analysis/review/verify-evidence.ts';
import { sha256 } from '../base/sha256.ts';
import { damagedBytes, expectCoded } from '../base/testing/damage.ts';
import { sealEngagement } from '../engagement/seal.ts';
import { createEval } from '../storage/eval/eval-store.ts';
import { isStoredEval } from '../storage/eval/read-eval.ts';
import { folderSink } from '../storage/folder/folder-sink.ts';
import { requestTimestamp, trustedTimestampRoots } from '../storage/keys/timestamps.ts';
import { instant } from '../storage/record/clock.ts';
import { RecordWriter } from '../storage/record/writer.ts';
import { sealRecord } from '../storage/vault/seal-record.ts';
import { newKey, sampleEngagement, scratchHome } from '../storage/vault/testing/sample.ts';
import { makeAuthority } from '../verify/testing/authority.ts';
import { checkTimestamp } from '../verify/timestamp/timestamp.ts';
import { assess } from '../verify/words/assess.ts';
import { existedBy } from '../verify/words/notes.ts';
import { sealEval } from './seal-eval.ts';
import { writeStoredEval } from './testing/stored-eval.ts';

const home = scratchHome(afterAll);
const authority = makeAuthority(join(home, 'authority'), { key: 'rsa' });
const [key, timestampRoots] = [newKey(), authority.root];
const MANIFEST = { label: 'a run', operator: 'tester', authorization: 'none' };

async function serve(reply?) {
  const server = await authority.serve(reply);
  onTestFinished(() => server.close());
  return server;
}

test("a vault's timestamp is one that openssl accepts, and only a digest is sent", async () => {
  const { url, queries } = await serve();
  const engagement = await sampleEngagement();
  await sealEngagement(engagement, { into: join(home, 'plain'), key });
  expect(queries).toEqual([]);
  const { vault } = await sealEngagement(engagement, {
    into: join(home, 'stamped'),
    key,
    timestamp: url,
  });
  expect(queries.map(({ length }) => length < 80)).toEqual([true]);
  const files = ['-data', join(vault, 'root.json'), '-in', join(vault, 'root.tsr')];
  expect(String(authority.openssl(['ts', '-verify', ...files, '-CAfile', 'root.pem']))).toContain(
    'Verification: OK',
  );
  const verdict = await verifyEvidence(vault, { timestampRoots });
  expect(verdict.timestamp).toMatchObject({ status: 'trusted', authority: 'Test signer' });
  expect(assess(verdict).sentence).toMatch(/ It existed by \d{4}-.* UTC\.$/);
});

test('one that openssl asked for is accepted, and not for other bytes, altered, or under another root', async () => {
  const digest = sha256('evidence');
  const response = authority.stamp(digest);
  const faultOf = async (bytes, of = digest, roots = timestampRoots) =>
    (await checkTimestamp(bytes, of, { timestampRoots: roots, requiresTimestamp: true })).fault;
  expect(await faultOf(response)).toBeNull();
  expect(await faultOf(response, sha256('other'))).toMatch(/something else/);
  expect(await faultOf(response.subarray(0, 900))).toMatch(/not an RFC 3161/);
  const backdated = Buffer.from(
    response.toString('latin1').replace(/\d{4}(?=\d{10}Z)/, '2001'),
    'latin1',
  );
  expect(await faultOf(backdated)).toMatch(/signature/);
  // Its certificates have the same names as the real ones.
  const impostor = makeAuthority(join(home, 'impostor'));
  expect(await faultOf(impostor.stamp(digest))).toMatch(/does not lead to the root/);

  writeFileSync(impostor.path('middle.pem'), readFileSync(authority.path('middle.pem')));
  expect(await faultOf(impostor.stamp(digest))).toMatch(/does not lead to the root/);
});

test('a certificate under the right root that is not for timestamps cannot make one', async () => {
  const digest = sha256('evidence');
  const run = (command: string) => authority.openssl(command.split(' '));
  writeFileSync(authority.path('real.tsr'), authority.stamp(digest));
  run('ts -reply -in real.tsr -token_out -out real.tst');
  run('cms -verify -noverify -inform DER -in real.tst -out info.der');
  run(
    'cms -sign -binary -nodetach -econtent_type id-smime-ct-TSTInfo -in info.der -signer server.pem -inkey server.key -certfile middle.pem -outform DER -out forged.tst',
  );
  const forged = run('ts -reply -token_in -in forged.tst');
  expect((await checkTimestamp(forged, digest, { timestampRoots })).fault).toMatch(
    /not one for timestamps/,
  );
});

test('an authority that is down, or answers wrongly, fails the sealing and leaves nothing', async () => {
  const down = await authority.serve();
  await down.close();
  const earlier = (query) =>
    authority.stamp(query.subarray(query.indexOf('\x04\x20') + 2).toString('hex', 0, 32));
  const causes = {
    ECONNREFUSED: down,
    'not an RFC 3161': await serve(() => Buffer.from('<html>')),
    'another request': await serve(earlier),
  };
  const into = join(home, 'nothing');
  mkdirSync(into);
  for (const [cause, { url }] of Object.entries(causes))
    await expect(sealRecord(PLAYED, MANIFEST, { into, key, timestamp: url })).rejects.toMatchObject(
      { code: 'timestamp-failed', message: expect.stringContaining(cause) },
    );
  const { id, plan } = await writeStoredEval({ epochs: 1 });
  await expect(
    sealEval(id, { output: join(into, 'sealed'), key, timestamp: down.url }),
  ).rejects.toMatchObject({ code: 'timestamp-failed' });
  await expect(
    createEval({ ...plan, id: 'never' }, { timestampUrl: down.url }),
  ).rejects.toMatchObject({ code: 'timestamp-failed' });
  expect([readdirSync(into), await isStoredEval('never')]).toEqual([[], false]);
});

test('a record that claims to end tomorrow cannot be stamped today', async () => {
  const record = join(home, 'future');
  const writer = new RecordWriter(folderSink(record), {
    writer: 'host',
    leaseId: null,
    sampleId: null,
  });
  writer.append('console', 'late\n', instant({ wall: Date.now() / 1000 + 86_400, monotonic: 1 }));
  await writer.seal();
  await expect(
    sealRecord(record, MANIFEST, { into: join(home, 'late'), key, timestamp: (await serve()).url }),
  ).rejects.toThrow(/claims to have ended 86\d+ s after/);
});

test('a receipt, a sealed eval and a plan are each stamped', async () => {
  const { url } = await serve();
  const report = await verifyLocation(PLAYED);
  const receipt = await stampReceipt(
    issueReceipt({ report, containment: report.containment_findings }, key),
    url,
  );
  expect(
    (await verifyReceipt(JSON.stringify(receipt), { keys: [], timestampRoots })).timestamp.status,
  ).toBe('trusted');

  const { id } = await writeStoredEval({ epochs: 1, timestampUrl: url });
  const { file } = await sealEval(id, { output: join(home, 'sealed'), key, timestamp: url });
  // The sample's record is of a run from before today.
  expect(await readEval(file, { timestampRoots })).toMatchObject({
    result: 'plan-late',
    timestamp: { status: 'trusted' },
    plan_timestamp: { status: 'trusted', before_runs: false },
  });
});

/** An authority of its own, with a way to issue a certificate for a key that it has. */
function reissuing(name: string) {
  const own = makeAuthority(join(home, name));
  const issue = (subject: string, issuer: string) =>
    own.openssl([
      ...`req -x509 -config openssl.cnf -extensions ca -key ${subject}.key`.split(' '),
      ...['-subj', `/CN=Test ${subject}`, '-CA', `${issuer}.pem`, '-CAkey', `${issuer}.key`],
    ]);
  const sendAlong = (pem: Buffer) => appendFileSync(own.path('middle.pem'), pem);
  const statusUnder = async (timestampRoots: string) =>
    (await checkTimestamp(own.stamp(sha256('')), sha256(''), { timestampRoots })).status;
  return { ...own, issue, sendAlong, statusUnder };
}

test('a root that an older one has signed too, as the large authorities send, leads to either', async () => {
  const { path, root, issue, sendAlong, statusUnder } = reissuing('crossed');
  for (const end of ['pem', 'key']) cpSync(authority.path(`middle.${end}`), path(`older.${end}`));
  sendAlong(Buffer.concat([Buffer.from(root), issue('root', 'older')]));
  const [older, signer] = ['older', 'signer'].map((name) => readFileSync(path(`${name}.pem`)));
  for (const roots of [root, older, `${signer}${root}`])
    expect(await statusUnder(String(roots))).toBe('trusted');
});

test('certificates that sign each other lead to no root', async () => {
  const { issue, sendAlong, statusUnder } = reissuing('circle');
  sendAlong(issue('root', 'middle'));
  expect(await statusUnder(timestampRoots)).toBe('unknown-authority');
});

test('a token must name the certificate that signed it', async () => {
  const digest = sha256('evidence');
  const run = (command: string) => authority.openssl(command.split(' '));
  writeFileSync(authority.path('real.tsr'), authority.stamp(digest));
  run('ts -reply -in real.tsr -token_out -out real.tst');
  run('cms -verify -noverify -inform DER -in real.tst -out info.der');
  const faultOf = async (flags: string) => {
    run(
      `cms -sign -binary -nodetach -econtent_type id-smime-ct-TSTInfo -in info.der -signer signer.pem -inkey signer.key -outform DER -out again.tst ${flags}`,
    );
    return (await checkTimestamp(run('ts -reply -token_in -in again.tst'), digest, {})).fault;
  };
  for (const hash of ['sha1', 'sha256', 'sha512'])
    expect(await faultOf(`-cades -md ${hash}`)).toBeNull();
  expect(await faultOf('-md sha256')).toMatch(/does not name its certificate/);
});

test("what existed by a time did so by the end of its authority's accuracy", () => {
  const timestamp = { status: 'trusted', time: '2027-01-01T10:00:00.250Z', accuracy_s: 60 };
  expect(existedBy({ timestamp })).toBe(' It existed by 2027-01-01 10:01:01 UTC.');
});

test("a refusal is given in the authority's words", async () => {
  const refusal = authority.answer(
    authority.openssl(['ts', '-query', '-sha512', '-data', 'serial']),
  );
  await expect(requestTimestamp((await serve(() => refusal)).url, sha256(''))).rejects.toThrow(
    /refusal to give one \("Message digest algorithm is not supported\."\)/,
  );
});

test('a root is read as PEM or DER, and a file that has none is named', async () => {
  const file = join(home, 'roots');
  vi.stubEnv('RANGE_STUDIO_TIMESTAMP_ROOTS', file);
  onTestFinished(() => void vi.stubEnv('RANGE_STUDIO_TIMESTAMP_ROOTS', undefined));
  writeFileSync(file, new X509Certificate(timestampRoots).raw);
  expect(await trustedTimestampRoots()).toBe(timestampRoots);
  for (const content of ['', timestampRoots.padEnd(4 * 2 ** 20 + 1)]) {
    writeFileSync(file, content);
    await expect(trustedTimestampRoots()).rejects.toThrow(`${file} cannot be read as certificates`);
  }
});

test('a damaged timestamp is refused, or still tells the same time', async () => {
  const digest = sha256('evidence');
  const response = authority.stamp(digest);
  const { time } = await checkTimestamp(response, digest, {});
  await expectCoded(damagedBytes([response], 3), 150, async (bytes) => {
    const found = await checkTimestamp(bytes, digest, { timestampRoots });
    expect([null, time]).toContain(found.time);
  });
});
