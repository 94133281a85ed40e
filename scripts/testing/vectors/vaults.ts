import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../../../core/base/sha256.ts';
import { sealEngagement } from '../../../core/engagement/seal.ts';
import { writeSampleRecord } from '../../../core/eval/testing/sample-record.ts';
import { chainAfter } from '../../../core/format/journal/chain.ts';
import { ownArtifact, RECORD_PREFIX } from '../../../core/format/journal/entry.ts';
import { folderSource } from '../../../core/storage/folder/folder-source.ts';
import { putItem } from '../../../core/storage/journal/items.ts';
import { publicPem } from '../../../core/storage/keys/key-files.ts';
import { sealVault, signBundle } from '../../../core/storage/vault/seal.ts';
import { sealRecord } from '../../../core/storage/vault/seal-record.ts';
import { sampleEngagement } from '../../../core/storage/vault/testing/sample.ts';
import { writeTinyRecord } from './records.ts';
import {
  addFolder,
  authority,
  copyOf,
  EARLY,
  editJson,
  editText,
  failsWith,
  flipped,
  KEYED,
  key,
  otherAuthority,
  otherKey,
  scratch,
  TIMED,
} from './workshop.ts';

const MANIFEST = { label: 'A test vector', operator: 'tester', authorization: 'not needed' };
const SEALING = { into: join(scratch, 'vaults'), key };
const [JOURNAL, ITEM, PROVENANCE] = [
  'journal.jsonl',
  `items/${sha256('removed\n')}`,
  'provenance/box-1.provenance.json',
];

const editLines = (at, change) =>
  editText(at(JOURNAL), (text) => `${change(text.trimEnd().split('\n')).join('\n')}\n`);
const sign = (at, by = key) =>
  writeFileSync(at('root.bundle.json'), signBundle(readFileSync(at('root.json')), by));
const stampOf = (at, by = authority, when = '') =>
  by.stamp(sha256(readFileSync(at('root.json'))), when);

/** As a signer who lies would. */
const signWrong = (change) => (at) => {
  editJson(at('root.json'), change);
  sign(at);
};

/** Signs whatever is in the folder as a record. */
async function vaultAround(record: string): Promise<string> {
  async function fill(folder: string): Promise<void> {
    const additions = [];
    for (const name of await folderSource(record).list())
      additions.push(
        ownArtifact(RECORD_PREFIX + name, await putItem(folder, readFileSync(join(record, name)))),
      );
    writeFileSync(join(folder, JOURNAL), chainAfter(undefined, additions, sha256).text);
  }
  return (
    await sealVault(
      { engagement: 'run', manifest: MANIFEST, fill, provenanceOf: async () => undefined },
      SEALING,
    )
  ).vault;
}

async function addJournals(vault: string, head: string): Promise<void> {
  const journal = copyOf(vault, 'journal');
  for (const name of ['root.json', 'root.bundle.json', 'cosign.pub', 'provenance'])
    rmSync(join(journal, name), { recursive: true });
  await addFolder('journal/unsealed', journal, { head, result: 'unsealed' });
  const ungranted = {
    kind: 'approval',
    data: { state: 'consumed', request_id: '1', command: 'id' },
  };
  const breaks = {
    'not-json': (at) => appendFileSync(at(JOURNAL), '{\n'),
    seq: (at) => editLines(at, (lines) => lines.toSpliced(1, 1)),
    prev: (at) => editLines(at, ([first, second, ...rest]) => [second, first, ...rest]),
    hash: (at) => editText(at(JOURNAL), (text) => text.replace('"exit_code":0', '"exit_code":1')),
    'item-missing': (at) => rmSync(at(ITEM)),
    'item-altered': (at) => writeFileSync(at(ITEM), 'kept\n'),
    'approval-ungranted': (at) =>
      editLines(at, (lines) => [
        ...lines,
        chainAfter(JSON.parse(lines.at(-1)), [ungranted], sha256).text.trim(),
      ]),
    'head-mismatch': (at) => editLines(at, (lines) => lines.slice(0, -1)),
  };
  for (const [kind, change] of Object.entries(breaks))
    await addFolder(`journal/${kind}`, journal, failsWith(kind, { head }), change);
}

async function addTimestamps(vault: string): Promise<void> {
  const stamped = (make) => (at) => writeFileSync(at('root.tsr'), make(at));
  await addFolder('vault/timestamp', vault, { ...TIMED, result: 'passes' }, stamped(stampOf));
  await addFolder(
    'vault/timestamp-unchecked',
    vault,
    { ...KEYED, result: 'untimed' },
    stamped(stampOf),
  );
  const refused = {
    absent: undefined,
    forged: stamped((at) => flipped(stampOf(at), -1)),
    transplanted: stamped(() => authority.stamp(sha256('another root'))),
    'other-authority': stamped((at) => stampOf(at, otherAuthority)),
    'before-its-end': stamped((at) => stampOf(at, authority, EARLY)),
  };
  for (const [name, change] of Object.entries(refused))
    await addFolder(`vault/timestamp-${name}`, vault, failsWith('timestamp', TIMED), change);
}

async function addWithheld(): Promise<void> {
  const { location } = await writeSampleRecord(join(scratch, 'secret', 'run'), undefined, {
    commands: ['id', 'su hunter2', 'ls', 'pwd', 'who'],
  });
  const { vault } = await sealRecord(location, MANIFEST, {
    ...SEALING,
    withhold: { values: ['hunter2'] },
  });
  await addFolder('vault/withheld', vault, { ...KEYED, result: 'withheld' });
  const [cut, score] = [copyOf(location), 'chunks/driver/challenge/000001.bin'];
  rmSync(join(cut, score));
  writeFileSync(
    join(cut, 'withheld.json'),
    JSON.stringify({ version: 1, chunks: [score], starts: [], files: [] }),
  );
  await addFolder(
    'vault/withheld-score',
    await vaultAround(cut),
    failsWith('withheld-score', KEYED),
  );

  const tiny = join(scratch, 'tiny-withheld');
  await writeTinyRecord(tiny);
  const start = {
    writer: 'host',
    stream: 'console',
    chain: '0'.repeat(64),
    records: 1,
    chunks: 1,
    gaps: 0,
    size: 4,
  };
  editJson(join(tiny, 'manifests/host/part-000000.json'), ({ records }) => records.shift());
  rmSync(join(tiny, 'chunks/host/console/000000.bin'));
  writeFileSync(
    join(tiny, 'withheld.json'),
    JSON.stringify({ version: 1, chunks: [], starts: [start], files: [] }),
  );
  await addFolder(
    'vault/withheld-wrong-link',
    await vaultAround(tiny),
    failsWith('record-broken', KEYED),
  );
}

export async function addVaults(): Promise<void> {
  const engagement = await sampleEngagement();
  const { vault, chain_head } = await sealEngagement(engagement, SEALING);
  await addJournals(vault, chain_head);
  await addFolder('vault/engagement', vault, { ...KEYED, result: 'passes' });
  await addFolder('vault/unanchored', vault, { result: 'unanchored' });
  await addFolder('vault/other-signer', vault, failsWith('signature', KEYED), (at) => {
    sign(at, otherKey);
    writeFileSync(at('cosign.pub'), publicPem(otherKey));
  });
  const breaks = {
    'no-root': (at) => rmSync(at('root.json')),
    'no-bundle': (at) => rmSync(at('root.bundle.json')),
    'root-unparseable': (at) => writeFileSync(at('root.json'), '{'),
    signature: (at) => editText(at('root.json'), (text) => text.replace('shop-lab', 'shop-lag')),
    'journal-missing': (at) => rmSync(at(JOURNAL)),
    'journal-digest': (at) => editLines(at, (lines) => lines.slice(0, -1)),
    'chain-head': signWrong((root) => Object.assign(root, { chain_head: '0'.repeat(64) })),
    'root-mismatch': signWrong((root) => root.entries++),
    'item-size': signWrong(({ items }) => items[sha256('removed\n')]++),
    'provenance-missing': (at) => rmSync(at(PROVENANCE)),
    'provenance-altered': (at) => writeFileSync(at(PROVENANCE), '{}'),
  };
  for (const [kind, change] of Object.entries(breaks))
    await addFolder(`vault/${kind}`, vault, failsWith(kind, KEYED), change);
  await addTimestamps(vault);
  const cut = await sealEngagement(engagement, { ...SEALING, withhold: { values: ['/tmp/scan'] } });
  await addFolder('vault/withheld-journal', cut.vault, { ...KEYED, result: 'withheld' });
  await addFolder(
    'vault/record',
    (await sealRecord(join(scratch, 'passes', 'run'), MANIFEST, SEALING)).vault,
    { ...KEYED, result: 'passes' },
  );
  await addWithheld();
}
