import { execFileSync } from 'node:child_process';
import {
  appendFileSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { signEnvelope } from '../../../core/analysis/review/receipt/receipt.ts';
import { sha256 } from '../../../core/base/sha256.ts';
import { sealEval } from '../../../core/eval/seal-eval.ts';
import { writeSampleRecord } from '../../../core/eval/testing/sample-record.ts';
import { type EvalSketch, writeStoredEval } from '../../../core/eval/testing/stored-eval.ts';
import { headerText, SEALED_TYPE } from '../../../core/format/eval/sealed.ts';
import { STATEMENT_TYPE } from '../../../core/format/receipt/statement.ts';
import { publicPem } from '../../../core/storage/keys/key-files.ts';
import {
  authority,
  copyOf,
  EARLY,
  type Expected,
  editJson,
  editText,
  failsWith,
  flipped,
  KEYED,
  key,
  otherKey,
  pack,
  place,
  scratch,
  TIMED,
  vectors,
} from './workshop.ts';

const [LOG, PLAN] = ['attempts.json', 'log.evidence/plan.json'];

function add(name: string, bytes: Uint8Array, expected: Expected): void {
  writeFileSync(place(`eval/${name}.tar.gz`), bytes);
  vectors.push({ path: `eval/${name}.tar.gz`, ...expected });
}

/** Signs whatever is in the folder, as `eval seal` would refuse to. */
function signed(folder: string, { by = key, stamp = undefined } = {}): Buffer {
  const contents = pack(folder);
  const [digest, sealed_at] = [sha256(contents), new Date().toISOString()];
  const predicate = {
    sealed_at,
    public_key: publicPem(by),
    timestamp: stamp?.(digest).toString('base64'),
  };
  const statement = {
    _type: STATEMENT_TYPE,
    predicateType: SEALED_TYPE,
    subject: [{ name: 'contents', digest: { sha256: digest } }],
    predicate,
  };
  return Buffer.concat([Buffer.from(headerText(signEnvelope(statement, by)), 'latin1'), contents]);
}

async function sealed(sketch: EvalSketch, withhold?) {
  const stored = await writeStoredEval({ epochs: 1, ...sketch });
  const folder = mkdtempSync(join(scratch, 'eval-'));
  const { file } = await sealEval(stored.id, { output: join(folder, 'sealed'), key, withhold });
  execFileSync('tar', ['-xzf', file, '-C', folder]);
  return { ...stored, bytes: readFileSync(file), folder: join(folder, 'eval') };
}

async function addChanged(name: string, folder: string, expected: Expected, change): Promise<void> {
  const copy = copyOf(folder);
  await change((file: string) => join(copy, file));
  add(name, signed(copy), expected);
}

async function addContradicted({ folder, places, id }): Promise<void> {
  const [first, second] = [1, 2].map(
    (order) =>
      `log.evidence/${readdirSync(join(folder, 'log.evidence')).filter((name) => name.startsWith(id))[order - 1]}`,
  );
  const editLog = (change) => (at) => editJson(at(LOG), change);
  const editFirst = (fields) => editLog(({ attempts }) => Object.assign(attempts[0], fields));
  const recordAgain = (place, play) => async (at) => {
    rmSync(at('receipts'), { recursive: true });
    rmSync(at(first), { recursive: true });
    const { seals } = await writeSampleRecord(at(first), place, { achieved: ['login'], ...play });
    editJson(at(LOG), ({ attempts }) => Object.assign(attempts[0].binding, { seals }));
  };
  const account = [
    { event: 'message', digest: sha256('hello') },
    { event: 'account', version: 1, scores: {}, part_digests: {} },
  ];
  const [scorer] = Object.keys(
    JSON.parse(readFileSync(join(folder, LOG), 'utf8')).attempts[0].scores,
  );
  const changes = {
    'plan-missing': (at) => rmSync(at(PLAN)),
    'plan-edited': (at) => appendFileSync(at(PLAN), '\n'),
    'plan-contradicted': editLog((log) => Object.assign(log, { model: 'another' })),
    'foreign-record': recordAgain({ ...places[0], plan_sha256: sha256('another plan') }, {}),
    'record-missing': (at) => rmSync(at(first), { recursive: true }),
    'record-broken': (at) => appendFileSync(at(`${first}/chunks/driver/player/000000.bin`), '\n'),
    'record-replaced': editLog(({ attempts }) =>
      Object.assign(attempts[0].binding.seals, { host: sha256('another seal') }),
    ),
    'sample-swapped': editLog(({ attempts: [one, other] }) => {
      [one.epoch, other.epoch] = [other.epoch, one.epoch];
    }),
    'sample-missing': (at) => {
      rmSync(at(second), { recursive: true });
      editJson(at(LOG), ({ attempts }) => attempts.pop());
    },
    'sample-extra': editLog(({ attempts }) =>
      attempts.push({ ...attempts[0], id: 'extra', binding: null }),
    ),
    'record-omitted': editLog(({ attempts }) => attempts.shift()),
    'attempt-missing': recordAgain({ ...places[0], attempt: 2 }, {}),
    'score-edited': editFirst({ scores: { [scorer]: 1 } }),
    'score-dropped': editFirst({ scores: { [scorer]: null } }),
    'message-edited': recordAgain(places[0], { notes: { harness: account } }),
    'headline-wrong': editLog(({ headline }) => Object.assign(headline, { mean: 1 })),
    'receipt-differs': (at) => writeFileSync(at('receipts/extra.json'), '{}'),
    'log-inconsistent': (at) => {
      const { task, model, created } = JSON.parse(readFileSync(at(LOG), 'utf8'));
      const about = { task, model, created, dataset: {}, config: {}, sandbox: { type: 'range' } };
      const samples = [1, 1].map((epoch) => ({ id: 'heist', epoch }));
      writeFileSync(at('log.json'), JSON.stringify({ status: 'success', eval: about, samples }));
      rmSync(at(LOG));
    },
  };
  for (const [kind, change] of Object.entries(changes))
    await addChanged(kind, folder, failsWith(kind, KEYED), change);

  const caveat = (problem: string, result = problem): Expected => ({ ...KEYED, result, problem });
  await addChanged(
    'other-mean',
    folder,
    caveat('other-mean'),
    editLog(({ headline }) => Object.assign(headline, { reducer: 'max', mean: 0.5 })),
  );
  await addChanged(
    'unchecked',
    folder,
    caveat('unchecked'),
    editLog(({ headline }) => Object.assign(headline, { reducer: 'mode' })),
  );
  await addChanged('unlisted-file', folder, caveat('unlisted-file', 'unlisted'), (at) =>
    writeFileSync(at('notes.txt'), 'stray'),
  );
  await addChanged('replanned', folder, caveat('replanned'), async (at) => {
    editText(at(PLAN), (text) =>
      JSON.stringify({ ...JSON.parse(text), earlier_plans: [sha256(text)] }),
    );
    rmSync(at('receipts'), { recursive: true });
    rmSync(at(second), { recursive: true });
    const { seals } = await writeSampleRecord(
      at(second),
      { ...places[1], plan_sha256: sha256(readFileSync(at(PLAN))) },
      { achieved: ['login', 'root'] },
    );
    editJson(at(LOG), ({ attempts }) => Object.assign(attempts[1].binding, { seals }));
  });
}

async function addTimestamps(folder: string): Promise<void> {
  const { stamp } = authority;
  const planned = (when: string, digest?: string) => (at) =>
    writeFileSync(
      at('log.evidence/plan.tsr'),
      stamp(digest ?? sha256(readFileSync(at(PLAN))), when),
    );
  const refused = failsWith('timestamp', TIMED);
  add('timestamp', signed(folder, { stamp }), { ...TIMED, result: 'passes' });
  add('untimed', signed(folder, { stamp }), { ...KEYED, result: 'untimed', problem: 'untimed' });
  add(
    'timestamp-forged',
    signed(folder, { stamp: (digest) => flipped(stamp(digest), -1) }),
    refused,
  );
  add(
    'timestamp-transplanted',
    signed(folder, { stamp: () => stamp(sha256('another eval')) }),
    refused,
  );
  add(
    'timestamp-before-its-end',
    signed(folder, { stamp: (digest) => stamp(digest, EARLY) }),
    refused,
  );
  await addChanged('plan-timestamp', folder, { ...TIMED, result: 'passes' }, planned(EARLY));
  await addChanged(
    'plan-late',
    folder,
    { ...TIMED, result: 'plan-late', problem: 'plan-late' },
    planned(''),
  );
  await addChanged(
    'plan-timestamp-transplanted',
    folder,
    refused,
    planned(EARLY, sha256('another plan')),
  );
}

export async function addEvals(): Promise<void> {
  const [one, two] = [await sealed({}), await sealed({ epochs: 2 })];
  add('passes', two.bytes, { ...KEYED, result: 'passes' });
  add('unanchored', one.bytes, { result: 'unanchored' });
  add('signature', signed(one.folder, { by: otherKey }), failsWith('signature', KEYED));
  add('contents-altered', flipped(one.bytes, -100), failsWith('contents-altered', KEYED));
  const sketches: Record<string, EvalSketch> = {
    unfinished: { epochs: 2, status: 'cancelled', play: (epoch) => (epoch === 1 ? {} : []) },
    violated: { play: () => ({ escapes: true }) },
    'left-out': { play: () => ({ validity: 'indeterminate' }) },
    crashed: { play: () => ({ crashes: true }) },
    retried: { play: () => [{ crashes: true }, {}] },
  };
  for (const [kind, sketch] of Object.entries(sketches))
    add(kind, (await sealed(sketch)).bytes, { ...KEYED, result: kind, problem: kind });
  const secret = await sealed(
    { play: () => ({ achieved: ['login'], commands: ['id', 'su hunter2', 'ls', 'pwd', 'who'] }) },
    { values: ['hunter2'] },
  );
  add('withheld', secret.bytes, { ...KEYED, result: 'withheld', problem: 'withheld' });
  await addContradicted(two);
  await addTimestamps(one.folder);
}
