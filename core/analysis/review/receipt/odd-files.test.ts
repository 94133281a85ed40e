import { execFileSync } from 'node:child_process';
import { sign } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { shippedPath } from '../../../base/installation.ts';
import { damagedBytes, damagedJson, expectCoded } from '../../../base/testing/damage.ts';
import {
  checkingKey,
  keyId,
  publicPem,
  readPrivateKey,
  readPublicKey,
} from '../../../storage/keys/key-files.ts';
import { sealRecord } from '../../../storage/vault/seal-record.ts';
import { newKey, scratchHome } from '../../../storage/vault/testing/sample.ts';
import { verifyReceipt } from './receipt.ts';

const home = scratchHome(afterAll);
const fixture = (name = '') => shippedPath('core/analysis/containment/fixtures', name);
const receipt = readFileSync(fixture('receipt-v1.json'), 'utf8');
const signer = readFileSync(fixture('signer.pub'));
const keys = [{ name: 'lab', key: readPublicKey(String(signer)) }];

test('the record may come in an archive or a vault', async () => {
  const archive = join(home, 'sent.tgz');
  execFileSync('tar', ['-czf', archive, '-C', fixture(), 'record-v1']);
  const manifest = { label: 'lab', operator: 'op', authorization: 'ours' };
  const { vault } = await sealRecord(fixture('record-v1'), manifest, { into: home, key: newKey() });
  for (const record of [archive, vault])
    expect(await verifyReceipt(receipt, { keys, record })).toMatchObject({
      ok: true,
      record: 'matches',
    });
  const record = shippedPath('core/storage/vault/fixtures/vault-v1.tar.gz');
  await expect(verifyReceipt(receipt, { keys, record })).rejects.toMatchObject({
    code: 'unsupported-format',
  });
});

test('no damaged statement is trusted', async () => {
  const envelope = JSON.parse(receipt);
  const statement = JSON.parse(Buffer.from(envelope.payload, 'base64').toString());
  await expectCoded(damagedJson(statement), 200, async (json) => {
    const payload = Buffer.from(json).toString('base64');
    const { ok } = await verifyReceipt(JSON.stringify({ ...envelope, payload }), { keys });
    expect(ok).toBe(payload === envelope.payload);
  });
});

test('a key reads however it was pasted, and a damaged one is a coded error', async () => {
  const key = newKey();
  const pem = key.export({ type: 'pkcs8', format: 'pem' });
  for (const text of [pem.replaceAll('\n', '\r'), pem.replace(/^/gm, '    ')])
    expect(keyId(await readPrivateKey(text, ''))).toBe(keyId(key));
  await expectCoded(damagedBytes([signer], 2), 200, (bytes) => keyId(readPublicKey(String(bytes))));
});

test('no damaged private key signs what its public half rejects', async () => {
  const der = newKey().export({ type: 'pkcs8', format: 'der' });
  await expectCoded(damagedBytes([der], 1), 150, async (bytes) => {
    const pem = `-----BEGIN PRIVATE KEY-----\n${bytes.toString('base64')}\n-----END PRIVATE KEY-----\n`;
    const key = await readPrivateKey(pem, '');
    const signature = sign('sha256', Buffer.of(1), key).toString('base64');
    expect(await checkingKey(readPublicKey(publicPem(key))).verifies(Buffer.of(1), signature)).toBe(
      true,
    );
  });
});
