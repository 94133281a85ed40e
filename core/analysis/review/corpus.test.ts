import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { shippedPath } from '../../base/installation.ts';
import type { Report } from '../../verify/report.ts';
import { verifyLocation } from './review.ts';

const corpus = shippedPath('../shared/corpus/evidence');

test.skipIf(!existsSync(corpus))(
  'every record in the corpus gets its expected verdict',
  async () => {
    const { cases } = JSON.parse(readFileSync(`${corpus}/EXPECTED.json`, 'utf8'));
    const names = Object.keys(cases).filter((name) => name.startsWith('record-'));
    expect(names.length).toBeGreaterThan(0);
    for (const name of names) {
      for (const run of cases[name].runs) {
        const report: Report = await verifyLocation(`${corpus}/${name}`, {
          expectSeals: run.expect_seal,
          shallow: run.shallow,
        });
        const writers = Object.values(report.writers);
        const broken = writers.find(({ first_break }) => first_break);
        const { why: _, ...expected } = run.required_instead ?? run.reference;
        expect(
          {
            exit: report.ok ? 0 : 1,
            first_break: broken ? { writer: broken.writer, ...broken.first_break } : null,
            seal_status: Object.fromEntries(writers.map((one) => [one.writer, one.seal_status])),
            unreferenced_count: report.unreferenced.length,
          },
          name,
        ).toMatchObject(expected);
        if (!run.reference_report) continue;
        expect(report.writers, name).toEqual(run.reference_report.writers);
        expect(report.unreferenced, name).toEqual(run.reference_report.unreferenced);
      }
    }
  },
);
