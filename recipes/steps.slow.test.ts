import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, cliJson, home, host, lab, recipe, writeRange } from '../app/testing/harness.ts';
import { shippedPath } from '../core/base/installation.ts';
import { DOMAIN_RIGHTS } from '../core/model/definition/domain.ts';
import { toYaml } from '../core/model/definition/range-spec.ts';
import { createDomain, joinDomain } from '../core/model/edit/domain-operations.ts';
import { applyOperations } from '../core/model/edit/operation.ts';
import { PROVEN_SAMPLES } from '../core/model/path/testing/samples.ts';

test.each(PROVEN_SAMPLES)(
  'the range generated from seed $seed is proven',
  async ({ seed, size }) => {
    const folder = join(home, `generated-${seed}`);
    const sizes = ['--segments', String(size.segments), '--steps', String(size.steps)];
    const { steps } = await cliJson('generate', folder, '--seed', String(seed), ...sizes);
    const { proof } = await cliJson('build', folder);
    expect(proof.status).toBe('proven');
    const reference = proof.results.find(({ check }) => check === 'reference');
    expect(reference.achieved).toEqual(steps.map(({ goal }) => goal));
  },
  900_000,
);

test('the domain example is proven, and a run of it has full coverage', async () => {
  const folder = shippedPath('examples', 'small-domain');
  expect((await cliJson('build', folder)).proof.status).toBe('proven');
  expect((await cliJson('plan', folder)).totals.memory_mb).toBeLessThan(2048);
  const run = await cliJson(
    'run',
    folder,
    '--script',
    join(folder, 'checks/attack-path/reference.sh'),
  );
  expect(run).toMatchObject({ score: 1, coverage: 'full' });
}, 900_000);

test('every right is granted, a member joins across a firewall, and a later change is caught', async () => {
  const rights = Object.keys(DOMAIN_RIGHTS);
  const samba = { image: 'debian', resources: { cpus: 1, memory_mb: 768 } };
  const spec = lab('rights', {
    networks: ['lab', 'far'].map((name, index) => ({
      name,
      cidr: `10.9.${index}.0/24`,
      mode: 'isolated',
    })),
    hosts: [
      host('dc', 'lab', { ...samba, provisioning: [{ recipe: 'undo' }] }),
      host('desk', 'far', samba),
    ],
    active_directory: {
      forest: 'lab.example',
      domains: [
        {
          name: 'lab.example',
          netbios: 'LAB',
          dc: 'dc',
          users: [
            { name: 'Administrator', password: `it's $(id) "x"` },
            { name: 'leaver', groups: ['Help Desk', 'Domain Users'] },
            ...rights.map((name) => ({ name })),
          ],
          acls: [
            ...rights.map((right) => ({ principal: right, target: 'Help Desk', right })),
            { principal: 'Help Desk', target: 'lab.example', right: 'WriteDacl' },
          ],
        },
      ],
    },
  });
  const blank = { challenges: '', collectors: '', studio: '' };
  const { range } = applyOperations({ ...blank, range: toYaml(spec) }, [
    createDomain('dc'),
    joinDomain('desk'),
  ]);
  const undo = recipe('undo', '"$IR_EXEC" -- samba-tool group removemembers "Help Desk" leaver');
  const { stderr } = await cli(['build', writeRange(spec, { ...undo, 'range.yaml': range })]);
  expect(stderr).toMatch(/directory-not-verified.*"leaver".*it lacks Help Desk/);
  // The domain, the join, every user but one, and every right.
  expect(stderr.match(/ok +directory/g)).toHaveLength(
    2 + (1 + rights.length) + (rights.length + 1),
  );
}, 900_000);
