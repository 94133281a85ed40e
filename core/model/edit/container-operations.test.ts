import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseStudioFile } from '../definition/studio-file.ts';
import { validateRange } from '../definition/validate.ts';
import { assignment } from './change.ts';
import { copyNodes, pasteNodes } from './clipboard.ts';
import { joinWords, splitWords } from './command-line.ts';
import { changeContainer } from './container-operations.ts';
import { disconnect, reconnect } from './link-operations.ts';
import { deleteNodes, placeAttacker, renameNode } from './node-operations.ts';
import { applyOperations } from './operation.ts';
import { outlineOf } from './outline.ts';
import { quickFixes } from './quick-fixes.ts';

const host = (name, ...networks) =>
  `  - {name: ${name}, os: {type: linux}, image: debian, interfaces: [${networks.map((one) => `{network: ${one}}`)}]}`;
const texts = {
  range: `range: {name: shop, description: A shop.}
networks:
  - {name: front, cidr: 10.1.1.0/24, mode: isolated}
  - {name: back, cidr: 10.1.2.0/24, mode: isolated}
hosts:
${host('web', 'front')}
${host('proxy', 'front')}
${host('db', 'front', 'back')}
attacker: {entry: external, interfaces: [{network: front}]}
`,
  challenges: '',
  collectors: '',
  studio: `containers:
  web:  # the shop
    command: [serve]
    depends_on: {db: healthy}
    interface_names: {front: wan0}
  proxy:
    network_of: web
    depends_on: {web: started, db: started}
  db:
    interface_names: {back: lan0}
  attacker: {user: kali}
`,
};

function after(...operations) {
  const edited = applyOperations(texts, operations);
  const { range, issues } = validateRange(edited.range);
  const { studio, issues: studioIssues } = parseStudioFile(edited.studio, range);
  expect([...issues, ...studioIssues]).toEqual([]);
  return { range, containers: studio.containers, text: edited.studio };
}

test('a rename follows a guest and a network through the container settings', () => {
  expect(after(renameNode('web', 'www'), renameNode('front', 'dmz')).text).toBe(
    texts.studio.replaceAll('web', 'www').replace('front', 'dmz'),
  );
});

test('a rename is refused while the settings cannot be read', () => {
  const broken = { ...texts, studio: 'containers: [' };
  expect(() => applyOperations(broken, [renameNode('web', 'www')])).toThrow(/range.studio.yaml/);
});

test('a deleted node takes its settings and its mentions, and leaves nothing empty', () => {
  expect(after(deleteNodes(['web', 'back']), placeAttacker('db')).containers).toEqual({
    proxy: { depends_on: { db: 'started' } },
  });
  expect(after(disconnect('db', 'back')).containers.db).toBeUndefined();
});

test.each(['web', 'proxy'])('moving %s moves both guests that share an interface', (name) => {
  const { range, containers } = after(reconnect(name, 'front', 'back'));
  expect(range.hosts.map(({ interfaces }) => interfaces[0].network)).toEqual([
    'back',
    'back',
    'front',
  ]);
  expect(containers.web.interface_names).toEqual({ back: 'wan0' });
});

test('a pasted guest brings its settings, which name the other pasted guests', () => {
  const { containers } = after(pasteNodes(copyNodes(texts.range, ['web', 'proxy'], texts.studio)));
  expect(containers['web-2']).toEqual(containers.web);
  expect(containers['proxy-2']).toEqual({
    network_of: 'web-2',
    depends_on: { 'web-2': 'started', db: 'started' },
  });
});

test('the first setting starts the file, and the last one takes its section along', () => {
  const set = (value) =>
    changeContainer(assignment(['containers', 'db', 'environment', 'N'], value));
  const added = applyOperations({ ...texts, studio: '' }, [set('no')]);
  expect(added.studio).toBe('version: 1\ncontainers:\n  db:\n    environment: { "N": "no" }\n');
  expect(applyOperations(added, [set(undefined)]).studio).toBe('version: 1\n');
});

test('the fix for a misspelt guest keeps its settings', () => {
  const text = texts.studio.replace('  proxy:', '  proxi:');
  const { range, source } = validateRange(texts.range);
  const [issue] = parseStudioFile(text, range).issues;
  expect(quickFixes(issue, text, outlineOf(source.value))[0].apply()).toBe(texts.studio);
});

test('a command line is split as a shell would, with nothing expanded', () => {
  expect(splitWords(`sh -c 'echo "$A" > /x' a\\ b "c\\"\\d" ''`)).toEqual([
    'sh',
    '-c',
    'echo "$A" > /x',
    'a b',
    'c"\\d',
    '',
  ]);
  expect(() => splitWords("echo it's")).toThrow("The ' in this command is never closed.");
});

test('any arguments come back from their line unchanged', async () => {
  const word = fc.string({ unit: fc.constantFrom(...'a \'"\\\n$[]') });
  await fc.assert(
    fc.property(fc.array(word), (words) => {
      expect(splitWords(joinWords(words))).toEqual(words);
    }),
    { seed: 17, numRuns: 500, examples: [[['[]']], [[]]] },
  );
});
