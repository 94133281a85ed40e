import { existsSync, readFileSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { verifyEvidence } from '../../analysis/review/verify-evidence.ts';
import { shippedPath } from '../../base/installation.ts';
import { scratchHome } from './testing/sample.ts';

const corpus = shippedPath('../shared/corpus/evidence');
const cases = existsSync(corpus)
  ? JSON.parse(readFileSync(`${corpus}/EXPECTED.json`, 'utf8')).cases
  : {};
scratchHome(afterAll);

/** What we report beyond the reference. */
const STRICTER = {
  'vault-edited-provenance': { kind: 'provenance-altered' },
  'vault-edited-journal': { kind: 'hash' },
};

test.skipIf(!existsSync(corpus))(
  'every journal and vault in the corpus gets its expected verdict',
  async () => {
    const names = Object.keys(cases).filter((name) => /^(journal|vault)-/.test(name));
    expect(names.length).toBeGreaterThan(0);
    for (const name of names) {
      for (const { pub, reference } of cases[name].runs) {
        const publicKey = pub ? readFileSync(`${corpus}/${pub}`, 'utf8') : undefined;
        const { exit: _, ...expected } = reference;
        const problems = [...expected.problems, ...(STRICTER[name] ? [STRICTER[name]] : [])];
        expect(
          await verifyEvidence(`${corpus}/${cases[name].path}`, { publicKey }),
          name,
        ).toMatchObject({
          ...expected,
          problems,
          ok: problems.length === 0,
          first_break: problems[0] ?? null,
        });
      }
    }
  },
  120_000,
);

test.skipIf(!existsSync(corpus))(
  'an outside key or head exposes what is consistent but not the original',
  async () => {
    const publicKey = readFileSync(`${corpus}/${cases['vault-clean'].path}/cosign.pub`, 'utf8');
    const head = cases['vault-clean'].runs[0].reference.chain_head;
    const mismatch = { ok: false, badges: { integrity: 'intact', anchor: 'mismatch' } };
    expect(await verifyEvidence(`${corpus}/vault-resigned`, { publicKey })).toMatchObject(mismatch);
    expect(await verifyEvidence(`${corpus}/journal-truncated`, { head })).toMatchObject(mismatch);
    expect(await verifyEvidence(`${corpus}/journal-clean`, { head })).toMatchObject({
      ok: true,
      entries: 16,
      anchored_entries: 14,
      badges: { anchor: 'unanchored' },
    });
  },
  60_000,
);
