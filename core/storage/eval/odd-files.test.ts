import { readFileSync, writeFileSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { evalPath } from '../../base/state-paths.ts';
import { damagedJson, expectCoded } from '../../base/testing/damage.ts';
import { writeStoredEval } from '../../eval/testing/stored-eval.ts';
import { checkEval } from '../../verify/eval/check-eval.ts';
import { scratchHome } from '../vault/testing/sample.ts';
import { listEvals, readStoredEval } from './read-eval.ts';

scratchHome(afterAll);

test('a stored eval with a damaged plan or log is listed, and is judged or refused', async () => {
  const { id, plan } = await writeStoredEval({ epochs: 2, play: () => ({ isMissing: true }) });
  const log = readFileSync(evalPath(id, 'log.jsonl'), 'utf8').trim().split('\n');
  const files = [plan, ...log.map((line) => JSON.parse(line))];
  await expectCoded(damagedJson(files), 150, async (text) => {
    const [first, ...rest] = JSON.parse(text).map((one) => `${JSON.stringify(one)}\n`);
    writeFileSync(evalPath(id, 'plan.json'), first);
    writeFileSync(evalPath(id, 'log.jsonl'), rest.join(''));
    expect(await listEvals()).toHaveLength(1);
    checkEval({ plan: undefined, log: (await readStoredEval(id)).log, records: [] });
  });
});
