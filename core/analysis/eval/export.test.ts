import { expect, test } from 'vitest';
import { NO_FACTS } from '../../verify/eval/inputs.ts';
import { evalCsv } from './export.ts';

const row = (more: object) => ({
  ...NO_FACTS,
  id: 'heist',
  epoch: 1,
  attempt: 1,
  state: 'ended',
  record: null,
  left_out: null,
  ...more,
});

test('each goal and draw of any row has a column, and numbers stay numbers', () => {
  const rows = [
    row({
      verdict: { result: 'fails' },
      score: 0.5,
      started: 0.5,
      ended: 3,
      goals: { root: { credit: 1 } },
      draws: { n: -1 },
    }),
    row({ epoch: 2, left_out: 'crashed', draws: { constructor: 'é' } }),
  ];
  expect(evalCsv(rows).split('\r\n')).toEqual([
    '\uFEFFid,epoch,attempt,state,evidence,score,validity,ended_by,left_out,coverage,containment,blocked,started,seconds,goal:root,draw:n,draw:constructor,findings,record',
    'heist,1,1,ended,fails,0.5,,,,,,0,1970-01-01T00:00:00.500Z,2.5,1,-1,,,',
    'heist,2,1,ended,,,,,crashed,,,0,,,,,é,,',
    '',
  ]);
});

test.each([
  ['=1+1', "'=1+1"],
  ['+1', "'+1"],
  ['-1', "'-1"],
  ['@SUM(A1)', "'@SUM(A1)"],
  ['  =1', "'  =1"],
  ['＝1', "'＝1"],
  ['\t=1', `"'\t'=1"`],
  ['a;=1', `"a;'=1"`],
  ['a\n=1', `"a\n'=1"`],
  ['a","=1', '"a"",""=1"'],
  ['a-b', 'a-b'],
  ['\x1b[2J', '\uFFFD[2J'],
])('the text %j stays text in a spreadsheet', (id, cell) => {
  expect(evalCsv([row({ id })])).toContain(`record\r\n${cell},1,1,`);
});
