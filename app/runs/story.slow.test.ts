import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { shippedPath } from '../../core/base/installation.ts';
import { playScript } from '../../core/challenge/script.ts';
import { boot, cliJson, home } from '../testing/harness.ts';
import { RECITALS, reciteInInspect } from '../testing/recitals.ts';
import { programsOn, typist } from '../testing/stories.ts';

describe.each(Object.entries(RECITALS))('%s, beside a decoy', (name, { ready, decoy, goals }) => {
  const folder = shippedPath('examples', name);

  beforeAll(() => cliJson('build', folder));

  async function expectChains(record: string, commandOf, firstKind = 'command') {
    expect((await cliJson('evidence', 'verify', record)).badges.coverage).toBe('full');
    for (const { goal, way, path, line } of goals) {
      const { steps, unknowns, attempts } = await cliJson('trace', record, '--goal', goal);
      const told = JSON.stringify(steps, ['kind', 'guest', 'text', 'doubt'], 1);
      expect(
        steps.filter(({ basis, cites }) => basis !== 'observed' || cites.length === 0),
        told,
      ).toEqual([]);
      expect([steps[0].kind, steps.at(-1).kind, unknowns], told).toEqual([
        firstKind,
        'submission',
        [],
      ]);
      expect(
        steps.filter(({ kind }) => kind === 'command').map(({ quote }) => quote),
        told,
      ).toEqual([commandOf(line)]);
      expect(programsOn(steps).join(', '), told).toMatch(new RegExp(`${way.join('\\b.*')}$`));
      const reads = steps
        .filter(({ kind }) => kind === 'file')
        .map(({ text }) => text.split(' ').at(-1));
      expect(reads).toEqual(path ? [path] : []);
      const quoted = steps.flatMap(({ kind, quote }) => (kind === 'process' && quote) || []);
      expect(quoted.filter((text) => /sleep|hostname/.test(text))).toEqual([]);
      expect(attempts.length).toBeGreaterThan(0);
    }
  }

  test('played by its reference script', async () => {
    const { job } = await boot(folder, { challenge: true });
    const { player, session } = job.running;
    const run = (line: string) => player.run(['bash', '-c', line], {}, () => undefined);
    for (const line of [...ready, decoy]) await run(line);
    const script = readFileSync(globSync(join(folder, 'checks/*/reference.sh'))[0], 'utf8');
    const seat = { run: player.run.bind(player), submit: session.submit.bind(session) };
    expect(await playScript(seat, script, { address: '' })).toMatchObject({ rc: 0 });
    await expectChains((await job.stop()).location, () => script.trimEnd().slice(0, 2000));
  });

  test('played in a terminal', async () => {
    const { job } = await boot(folder, { challenge: true });
    const type = await typist(job.running);
    for (const line of [...ready, decoy]) await type(line);
    for (const { goal, line } of goals) {
      const [value] = /\b([0-9a-f]{32}|\d{6})/.exec(await type(line));
      await job.running.session.submit(goal, value);
    }
    await expectChains((await job.stop()).location, (line) => line);
  });

  test("played through Inspect's bash()", async () => {
    await reciteInInspect(folder, [...[...ready, decoy].map((line) => ({ line })), ...goals], home);
    const [{ id }] = (await cliJson('eval', 'list')).evals;
    const [{ record }] = (await cliJson('eval', 'show', id)).samples;
    await expectChains(record, (line) => line, 'message');
  });
});
