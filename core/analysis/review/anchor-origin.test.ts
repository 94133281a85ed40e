import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { packFolder } from '../../storage/vault/pack.ts';
import { sealRecord } from '../../storage/vault/seal-record.ts';
import { newKey, scratchHome } from '../../storage/vault/testing/sample.ts';
import { PLAYED, rewriteRun } from './testing/rewritten-run.ts';
import { verifyEvidence } from './verify-evidence.ts';

vi.setConfig({ testTimeout: 60_000 });
const home = scratchHome(afterAll);

test('a key that came with a vault does not anchor it, however it is named', async () => {
  const sent = join(home, 'sent');
  const manifest = { label: 'played', operator: 'op', authorization: 'ours' };
  const { vault } = await sealRecord(PLAYED, manifest, { into: sent, key: newKey() });
  const own = join(vault, 'cosign.pub');
  const [link, beside, apart] = ['link.pub', 'sent/signer.pub', 'apart.pub'].map((name) =>
    join(home, name),
  );
  symlinkSync(own, link);
  cpSync(own, beside);
  cpSync(own, apart);
  await packFolder(vault, join(home, 'vault.tgz'));
  const anchor = async (path, publicKeyFile) =>
    (await verifyEvidence(path, { publicKey: readFileSync(own, 'utf8'), publicKeyFile })).badges
      .anchor;
  expect(await anchor(vault, link)).toBe('unanchored');
  expect(await anchor(sent, beside)).toBe('unanchored');
  expect(await anchor(join(home, 'vault.tgz'), own)).toBe('unanchored');
  expect(await anchor(sent, apart)).toBe('anchored');
});

test('nor does a binding from the folder that a record came in', async () => {
  const sent = join(home, 'with-binding');
  mkdirSync(sent);
  const expectSeals = await rewriteRun(join(sent, 'run'));
  const bindingFile = join(sent, 'binding.json');
  writeFileSync(bindingFile, JSON.stringify({ seals: expectSeals }));
  const { badges } = await verifyEvidence(sent, { expectSeals, bindingFile });
  expect(badges.anchor).toBe('unanchored');
});
