/**
 * Every value that a window or another program writes is unique. The model is the set of those that
 * nobody has replaced while looking at them, and none of these may ever go missing.
 */
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { StudioError } from '../../base/errors.ts';
import { interrupt, redo, undo } from '../../model/edit/history.ts';
import { exchangeDraft } from './drafts.ts';
import { labWith } from './testing/windows.ts';
import { unsavedFiles } from './working-copy.ts';

const FILES = ['range.yaml', 'challenges.yaml'];
const START = 'a: 0\nb: 0\nc: 0\nd: 0\n';

const valuesIn = (...texts) => new Set(texts.join().match(/v\d+/g));
const shownBy = ({ copy }) => valuesIn(...Object.values(copy.state.texts));
const without = (these, those) => [...these].filter((value) => !those.has(value));

class World {
  owed = new Set();
  written = 0;
  windows = [];
  /** What closed windows left in the browser's storage. */
  leftovers = [];

  async start() {
    this.lab = await labWith(Object.fromEntries(FILES.map((file) => [file, START])));
    for (const index of [0, 1]) await this.open(index, new Set());
    return this;
  }

  async open(index, own) {
    const window = { own };
    const send = async (request) => {
      const { fault, meanwhile } = window;
      Object.assign(window, { fault: undefined, meanwhile: undefined });
      const lost = new StudioError('connection-lost', 'Lost.', '');
      if (fault === 'request lost') throw lost;
      const reply = await exchangeDraft(this.lab.definition, request);
      meanwhile?.();
      if (fault === 'reply lost') throw lost;
      return reply;
    };
    window.copy = await this.lab.open({ send });
    this.windows[index] = window;
  }

  rewritten(text, { line, adds }, own) {
    const value = `v${++this.written}`;
    const lines = text.trimEnd().split('\n');
    const at = line % lines.length;
    if (adds) lines.splice(at, 0, `new${this.written}: ${value}`);
    else {
      this.release(valuesIn(lines[at]));
      lines[at] = lines[at].replace(/ .*/, ` ${value}`);
    }
    this.owed.add(value);
    own?.add(value);
    return `${lines.join('\n')}\n`;
  }

  release(values) {
    for (const value of values) this.owed.delete(value);
  }

  onDisk() {
    return Promise.all(FILES.map(this.lab.read));
  }

  edit({ copy, own }, step) {
    const texts = step.files.map((file) => [
      file,
      this.rewritten(copy.state.texts[file], step, own),
    ]);
    copy.edit(Object.fromEntries(texts));
  }

  async outside(_, step) {
    for (const file of step.files)
      await this.lab.write(file, this.rewritten(await this.lab.read(file), step));
  }

  exchange(window, step, wishes) {
    window.fault = step.fault;
    window.meanwhile = step.typesOn ? () => this.edit(window, step) : undefined;
    return window.copy.exchange(wishes).catch((error) => {
      if (error.code !== 'connection-lost') throw error;
    });
  }

  async save(window, step) {
    const before = await this.onDisk();
    const reply = await this.exchange(window, step, { saves: true });
    const after = await this.onDisk();
    if (reply?.refusal) expect(after).toEqual(before);
    else if (reply) expect(after).toEqual(FILES.map((file) => reply.files[file].text));
    const erased = without(valuesIn(...before), valuesIn(...after));
    expect(erased.filter((value) => this.owed.has(value))).toEqual([]);
  }

  travel(window, direction) {
    const before = shownBy(window);
    window.copy.travel(direction);
    const removed = without(before, shownBy(window));
    this.release(removed);
    // Going the other way takes back what this brought.
    for (const value of without(shownBy(window), before)) window.own.add(value);
    expect(without(removed, window.own)).toEqual([]);
  }

  undo(window) {
    this.travel(window, undo);
  }

  redo(window) {
    this.travel(window, redo);
  }

  async reload({ copy, own }, step) {
    this.leftovers.push(copy.outbox.edits);
    if (!step.typesOn) await this.adopt();
    await this.open(step.window, own);
    this.windows[step.window].copy.resume(interrupt(copy.state.history, copy.state.texts));
  }

  async adopt() {
    for (const edits of this.leftovers.splice(0))
      await exchangeDraft(this.lab.definition, { files: [], edits });
  }

  async decide({ copy, own }, { keep }) {
    const [conflict] = (await copy.exchange()).conflicts;
    if (!conflict) return false;
    this.release(without(valuesIn(conflict.mine, conflict.theirs), valuesIn(conflict[keep])));
    if (keep === 'theirs') for (const value of valuesIn(conflict.theirs)) own.add(value);
    copy.resolve(conflict.id, keep);
    return true;
  }

  async finish(keep) {
    await this.adopt();
    const [first, second] = this.windows;
    await second.copy.exchange();
    for (let decided = 0; await this.decide(first, { keep }); decided++)
      expect(decided).toBeLessThan(100);
    expect((await first.copy.exchange({ saves: true })).refusal).toBeUndefined();
    await second.copy.exchange();
    const saved = await this.onDisk();
    expect(without(this.owed, valuesIn(...saved))).toEqual([]);
    for (const { copy } of this.windows) {
      expect(FILES.map((file) => copy.state.texts[file])).toEqual(saved);
      expect(unsavedFiles(copy.state)).toEqual([]);
    }
  }
}

const keep = fc.constantFrom('mine', 'theirs');
const step = fc.record({
  does: fc.constantFrom(
    ...'edit edit edit exchange exchange outside save undo redo reload decide'.split(' '),
  ),
  window: fc.constantFrom(0, 1),
  files: fc.subarray(FILES, { minLength: 1 }),
  line: fc.nat(5),
  adds: fc.constantFrom(false, false, true),
  fault: fc.constantFrom(undefined, undefined, undefined, 'request lost', 'reply lost'),
  typesOn: fc.constantFrom(false, false, true),
  keep,
});

test.for([18, 19, 20, 21, 22, 23])(
  'no order of edits, outside changes, saves and reloads in two windows loses a value: seed %i',
  async (seed) => {
    const steps = fc.array(step, { maxLength: 30, size: 'max' });
    await fc.assert(
      fc.asyncProperty(steps, keep, async (chosen, lastly) => {
        const world = await new World().start();
        for (const one of chosen) await world[one.does](world.windows[one.window], one);
        await world.finish(lastly);
      }),
      { seed, numRuns: 10 },
    );
  },
);
