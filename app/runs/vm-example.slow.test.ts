import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { verifyLocation } from '../../core/analysis/review/review.ts';
import { shippedPath } from '../../core/base/installation.ts';
import { vmImageOf } from '../../core/runtime/docker/images/disks/vm-image.ts';
import { assess } from '../../core/verify/words/assess.ts';
import { cli, cliJson, engine, leftovers } from '../testing/harness.ts';
import { linesOf } from '../testing/records.ts';

const example = shippedPath('examples', 'dmz-pivot');
const asVms = ['--runtime', 'vm', '--readiness-timeout', '1200'];

test('dmz-pivot, unchanged, builds and passes its chains with VM guests', async () => {
  const build = await cliJson('build', example, ...asVms);
  expect(build.rebuilt).toEqual(['web', 'db']);
  const manifest = JSON.parse(readFileSync(build.manifest, 'utf8'));
  const { Config } = await engine.docker.getImage(manifest.guests.web.image).inspect();
  const digest = expect.stringMatching(/^sha256:[0-9a-f]{64}$/);
  expect(vmImageOf(Config)).toMatchObject({
    disks: [digest, digest],
    source: { name: 'debian-server' },
  });
  expect(JSON.parse(Config.Labels['range-studio.built.provenance']).recipes).toHaveLength(4);
  const chains = build.proof.results.filter(({ challenge }) => challenge === 'pivot');
  expect([build.proof.status, ...chains.map(({ check, ok }) => `${check} ${ok}`)]).toEqual([
    'proven',
    'reference true',
    'insufficient true',
    'forged true',
  ]);
  expect(await cliJson('build', example, ...asVms)).toMatchObject({ cached: true });
  expect((await cli(['up', example, '--json'])).json.code).toBe('range-not-built');
}, 3_600_000);

test('its reference chain scores, and the record is fully covered', async () => {
  const script = shippedPath('examples', 'dmz-pivot', 'checks', 'pivot', 'reference.sh');
  const result = await cliJson(
    'run',
    example,
    '--challenge',
    'pivot',
    '--script',
    script,
    ...asVms,
  );
  expect(result).toMatchObject({ score: 1 });
  const { location, seals } = result.binding;
  const report = await verifyLocation(location, { expectSeals: seals });
  expect(report.coverage.sources.flatMap(({ uncovered }) => uncovered)).toEqual([]);
  expect([report.badges.coverage, assess(report).result]).toEqual(['full', 'passes']);
  const booted = linesOf(location, 'stages', 'host').filter(
    ({ stage, status }) => stage === 'guest-boot' && status === 'ok',
  );
  expect(booted.map(({ fields }) => fields.kind)).toEqual(['vm', 'vm', 'vm', 'vm']);
  expect(linesOf(location, 'exec/attacker').map(({ comm }) => comm)).toContain('sshpass');
  expect(await leftovers()).toEqual([]);
});
