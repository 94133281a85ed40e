import { cp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { sealEngagement } from '../../core/engagement/seal.ts';
import { publicPem } from '../../core/storage/keys/key-files.ts';
import { makeWritable, newKey, sampleEngagement } from '../../core/storage/vault/testing/sample.ts';
import { open, type Scene } from './scene.ts';

export const vault: Scene = async ({ page, scratch, shoot }) => {
  const key = newKey();
  const sealed = await sealEngagement(await sampleEngagement(), { into: scratch, key });
  const sent = join(scratch, 'shop-lab.vault');
  await cp(sealed.vault, sent, { recursive: true });
  await writeFile(join(scratch, 'signer.pub'), publicPem(key));
  await open(page, sent);
  await page.locator('[data-testid=badge-anchor][data-value=unanchored]').waitFor();
  await shoot('vault');

  const journal = join(makeWritable(sent), 'journal.jsonl');
  const text = await readFile(journal, 'utf8');
  await writeFile(journal, text.replace(/rm -rf(?!.*rm -rf)/s, 'ls -la'));
  await open(page, join(scratch, 'signer.pub'));
  await page.getByRole('button', { name: 'The signer confirmed' }).click();
  await page.locator('[data-testid=badge-anchor][data-value=anchored]').waitFor();
  await shoot('vault-tampered');
};
