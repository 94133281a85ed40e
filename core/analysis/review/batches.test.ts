import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { StudioError } from '../../base/errors.ts';
import { makeWritable, scratchHome } from '../../storage/vault/testing/sample.ts';
import { passes } from '../../verify/pass-rule.ts';
import { assess, assessBatch } from '../../verify/words/assess.ts';
import { isSingle, openEvidence } from './open-evidence.ts';
import { rewriteRun } from './testing/rewritten-run.ts';
import { verifyEach } from './verify-batch.ts';
import { verifyOnly } from './verify-evidence.ts';
import { verifyHere } from './verify-here.ts';

// The same checks, without starting a process for each of hundreds of records.
vi.mock('./review.ts', async (original) => ({
  ...(await original()),
  async *verifyApart(request) {
    yield { type: 'result', result: await verifyHere(request) };
  },
}));

vi.setConfig({ testTimeout: 180_000 });
const home = scratchHome(afterAll);
const good = join(home, 'good');
let expectSeals: Record<string, string>;
beforeAll(async () => {
  expectSeals = await rewriteRun(good);
  makeWritable(good);
});

const fresh = () => fs.mkdtempSync(join(home, 'made-'));
const copyGood = (to: string) => fs.cpSync(good, to, { recursive: true });

const DAMAGE = {
  none: () => {},
  chunk: (at) => fs.appendFileSync(join(at, 'chunks/host/pcap/lab/000000.bin'), 'x'),
  seal: (at) => fs.rmSync(join(at, 'manifests/host/seal.json')),
  manifests: (at) => fs.rmSync(join(at, 'manifests'), { recursive: true }),
};

/** Each has `fill` write into a folder, and leaves that packed somewhere in `into`. */
const folder = (path: string) => (into, fill) => fill(join(into, path));
const tar =
  (name: string, change = (bytes: Buffer): Buffer => bytes) =>
  (into, fill) => {
    const from = fresh();
    fill(from);
    fs.writeFileSync(join(into, name), change(execFileSync('tar', ['-cf-', '-C', from, '.'])));
  };
const zip = (name: string) => (into, fill) => {
  const from = join(fresh(), 'sent');
  fill(from);
  execFileSync('python3', ['-m', 'zipfile', '-c', join(into, name), from]);
};
const inRecord = (path: string) => (into, fill) => {
  copyGood(join(into, 'outer'));
  fill(join(into, 'outer', path));
};

const OPENABLE = {
  deep: folder('1/2/3/4/5/6'),
  hidden: folder('.git'),
  modules: folder('node_modules'),
  litter: folder('__MACOSX'),
  zip: zip('a.zip'),
  'renamed zip': zip('notes.docx'),
  'zip named as a log': zip('run.eval'),
  'zip named as litter': zip('.DS_Store'),
  tar: tar('a.tar'),
  'nameless tar.gz': tar('download', gzipSync),
};
const OTHERS = {
  'cut tar.gz': tar('a.tgz', (bytes) => gzipSync(bytes).subarray(0, 900)),
  'twice gzipped': tar('a.gz', (bytes) => gzipSync(gzipSync(bytes))),
  'unknown format': tar('a', (bytes) => Buffer.concat([Buffer.from('Rar!\x1a\x07'), bytes])),
  'zip after a stub': (into, fill) => {
    zip('setup.exe')(into, fill);
    const bytes = fs.readFileSync(join(into, 'setup.exe'));
    fs.writeFileSync(join(into, 'setup.exe'), Buffer.concat([Buffer.alloc(9000, 'MZ'), bytes]));
  },
  link: (into, fill) => {
    const outside = fresh();
    fill(outside);
    fs.symlinkSync(outside, join(into, 'link'));
  },
  'in a record': inRecord('extra'),
  'among chunks': inRecord('chunks/host/extra'),
  'among manifests': inRecord('manifests/extra'),
  "in a record's litter": inRecord('__MACOSX'),
  'in litter among chunks': inRecord('chunks/__MACOSX'),
};
const PACKINGS = { ...OPENABLE, ...OTHERS };

function write(into: string, [packing, ...inner]: string[], fill: (into: string) => void): void {
  fs.mkdirSync(into, { recursive: true });
  if (packing) PACKINGS[packing](into, (next) => write(next, inner, fill));
  else fill(into);
}

/** The headline of `--all`, and of the plain command where that takes it for one thing. */
async function headlines(around: string[], members: { packed: string[]; damage: string }[]) {
  const root = fresh();
  write(root, around, (batch) =>
    members.forEach(({ packed, damage }, index) => {
      write(join(batch, `m${index}`), packed, (into) => {
        copyGood(join(into, 'run'));
        DAMAGE[damage](join(into, 'run'));
      });
    }),
  );
  const opened = await openEvidence(root);
  try {
    const all = assessBatch(await Array.fromAsync(verifyEach(root, opened, { expectSeals })));
    const isOne = isSingle(opened.found) && !opened.found[0].failure;
    return isOne ? [all, assess(await verifyOnly(root, opened, { expectSeals }))] : [all];
  } finally {
    await opened.close();
  }
}

async function expectNotGreen(around: string[], members): Promise<void> {
  const refused = (error) => (error instanceof StudioError ? [] : Promise.reject(error));
  for (const { standing } of await headlines(around, members).catch(refused))
    expect(standing).not.toBe('ok');
}

const packings = (from: object, maxLength: number) =>
  fc.array(fc.constantFrom(...Object.keys(from)), { maxLength });
const sound = (packed: string[] = []) => ({ packed, damage: 'none' });

test.each(Object.keys(PACKINGS))('a bad record is not hidden by: %s', (packing) =>
  expectNotGreen([], [sound(), { packed: [packing], damage: 'chunk' }]),
);

test('no batch, however packed, hides a bad record under a green headline', () =>
  fc.assert(
    fc.asyncProperty(
      packings(OPENABLE, 1),
      fc.record({
        packed: packings(PACKINGS, 3),
        damage: fc.constantFrom('chunk', 'seal', 'manifests'),
      }),
      fc.array(packings(OPENABLE, 1).map(sound), { maxLength: 1 }),
      (around, bad, others) => expectNotGreen(around, [bad, ...others]),
    ),
    { seed: 18, numRuns: 40 },
  ));

test('what can be opened is: sound records are green, and a bad one fails', () =>
  fc.assert(
    fc.asyncProperty(packings(OPENABLE, 2), fc.boolean(), async (packed, isBad) => {
      const [all] = await headlines([], [sound(), { packed, damage: isBad ? 'chunk' : 'none' }]);
      expect([all.sentence, passes(all.result)]).toEqual(
        isBad
          ? ['Of these 2, 1 fails and 1 passes.', false]
          : ['Of these 2, 0 fail and 2 pass.', true],
      );
    }),
    { seed: 18, numRuns: 15 },
  ));
