import { existsSync, readdirSync, readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { shippedPath } from '../../base/installation.ts';
import { readYaml } from '../definition/yaml-source.ts';
import { changedData, listAt } from './change.ts';
import { copyNodes, pasteNodes } from './clipboard.ts';
import { emptyHistory, record, redo, undo } from './history.ts';
import { connect, disconnect } from './link-operations.ts';
import { moveGuest } from './move-guest.ts';
import { nextFreeName } from './next-free.ts';
import {
  addHost,
  addNetwork,
  addRouter,
  deleteNodes,
  placeAttacker,
  renameNode,
  setSubnet,
} from './node-operations.ts';
import { applyOperations, editTexts, FILE_ROLES } from './operation.ts';
import { outlineOf } from './outline.ts';
import { placeNodes } from './positions.ts';
import { addRule } from './rule-operations.ts';
import { locate, readSource } from './source.ts';

const corpus = shippedPath('../shared/corpus/definitions');
const names = existsSync(corpus) ? readdirSync(corpus).filter((name) => !name.includes('.')) : [];

function read(name, file) {
  const path = `${corpus}/${name}/${file}.yaml`;
  return existsSync(path) ? readFileSync(path, 'utf8') : '';
}

const withoutAddresses = (text) => text.replace(/\d+(\.\d+){3}(\/\d+)?/g, '');

/** Something that could be done on the canvas now, chosen by three numbers. */
function choose(outline, [kind, first, second]) {
  const node = [...outline.nodes.keys()][first % outline.nodes.size];
  const guest = outline.guests[first % outline.guests.length];
  const network = outline.networks[second % outline.networks.length]?.name;
  const router = outline.guests.find(({ role }) => role === 'router');
  const name = nextFreeName(
    ['new', 'no', '1.10', '0755'][second % 4],
    new Set(outline.nodes.keys()),
  );
  const choices = [addNetwork(name), placeNodes(new Map([[node, { x: first, y: second }]]))];
  if (node)
    choices.push(renameNode(node, name), deleteNodes([node]), (now, texts) =>
      pasteNodes(copyNodes(texts.range, [node]))(now, texts),
    );
  if (network) {
    choices.push(addHost(name, [network]), addRouter(name, [network]), placeAttacker(network));
    choices.push(setSubnet(network, `172.20.${first}.0/24`));
  }
  if (network && guest) {
    const homes = guest.interfaces.map((attached) => attached.network);
    if (homes.includes(network)) choices.push(disconnect(guest.name, network));
    else choices.push(connect(guest.name, network), moveGuest(guest.name, homes[0], network));
  }
  if (router && network) {
    const loc = [...router.loc, 'acl'];
    const count = listAt(outline.data, loc).length;
    const action = first % 2 ? 'allow' : 'deny';
    choices.push(addRule(router.name, { from: network, to: node, action, services: ['tcp/22'] }));
    if (count > 0) {
      choices.push(() => ({
        range: [{ op: 'move', loc, from: first % count, to: second % count }],
      }));
      choices.push(() => ({ range: [{ op: 'remove', loc, keys: [first % count] }] }));
    }
  }
  return choices[kind % choices.length];
}

/** The stretches of text that changes may replace. Insertions replace none. */
function replaceable(text, changes) {
  const source = readSource(text);
  const spanAt = (loc, wholeLines) => {
    const { entry, parent, depth } = locate(source, loc);
    if (!entry || depth < loc.length) return [];
    if (!wholeLines) return [[entry.valueMark, entry.end]];
    const [before, after] = parent.flow ? [/[,\s]*$/, /^[,\s]*/] : [/\s*$/, /^.*\s*/];
    const start = text.slice(0, entry.start).search(before);
    return [[start, entry.end + after.exec(text.slice(entry.end))[0].length]];
  };
  return changes.flatMap((change) => {
    if (change.op === 'remove')
      return change.keys.flatMap((key) => spanAt([...change.loc, key], true));
    if (change.op === 'rename') return spanAt([...change.loc, change.from], true);
    const isFilling = change.op === 'insert' && listAt(source.data, change.loc).length === 0;
    if (change.loc.length === 0) return [[0, text.length]];
    return change.op !== 'insert' || isFilling ? spanAt(change.loc, false) : [];
  });
}

/** Every line, or part of one, outside those stretches is still there, byte for byte and in order. */
function expectUntouched(before, after, changes) {
  const spans = replaceable(before, changes).sort(([a], [b]) => a - b);
  const adds = changes.filter(({ op }) => op === 'insert' || op === 'set').length;
  let kept = '';
  let position = 0;
  for (const [start, end] of spans) {
    kept += before.slice(position, Math.max(position, start));
    position = Math.max(position, end);
  }
  kept += before.slice(position);
  let matched = 0;
  for (const character of after.split('')) if (character === kept[matched]) matched++;
  expect(kept.slice(matched)).toBe('');
  // Nor may text be added all over: each change accounts for at most one more altered line.
  const remaining = new Set(after.split('\n'));
  const spanned = spans.reduce(
    (sum, [start, end]) => sum + before.slice(start, end).split('\n').length,
    0,
  );
  const altered = before.split('\n').filter((line) => !remaining.has(line));
  expect(altered.length).toBeLessThanOrEqual(spanned + adds);
}

describe.skipIf(names.length === 0)('random canvas edits to the corpus', () => {
  const step = fc.tuple(fc.nat(250), fc.nat(250), fc.nat(250));

  test.each(names)('%s', async (name) => {
    if (readSource(read(name, 'range')).data === undefined) {
      const texts = { range: read(name, 'range'), challenges: '', collectors: '', studio: '' };
      expect(() => applyOperations(texts, [addNetwork('new')])).toThrow(/syntax error/);
      return;
    }
    const property = fc.property(
      fc.array(step, { minLength: 3, maxLength: 6 }),
      fc.boolean(),
      (steps, crlf) => {
        const load = (file) => read(name, file).replaceAll('\n', crlf ? '\r\n' : '\n');
        const original = {
          range: load('range'),
          challenges: load('challenges'),
          collectors: load('collectors'),
          studio: '',
        };
        let state = { texts: original, history: emptyHistory };
        for (const numbers of steps) {
          const before = state.texts;
          const outline = outlineOf(readSource(before.range).data);
          const operation = choose(outline, numbers);
          const changes = operation(outline, before);
          const direct = editTexts(before, changes);
          const after = applyOperations(before, [operation]);
          for (const role of FILE_ROLES) {
            const own = changes[role] ?? [];
            const meant = own.reduce(
              (data, change) => changedData(data, change),
              readYaml(before[role]).value,
            );
            expect(readYaml(direct[role]).value).toEqual(meant);
            if (own.length === 0) expect(direct[role]).toBe(before[role]);
            else expectUntouched(before[role], direct[role], own);
            if (!changes.next)
              expect(withoutAddresses(after[role])).toBe(withoutAddresses(direct[role]));
          }
          expect(after.range).not.toMatch(crlf ? /(?<!\r)\n/ : /\r/);
          state = { texts: after, history: record(state.history, before, after) };
        }
        const edited = state.texts;
        for (const _ of steps) state = undo(state.history, state.texts);
        expect(state.texts).toEqual(original);
        for (const _ of steps) state = redo(state.history, state.texts);
        expect(state.texts).toEqual(edited);
      },
    );
    await fc.assert(property, { seed: 4, numRuns: Number(process.env.PROPERTY_RUNS ?? 25) });
  });
});
