import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { whyIncomplete } from '../analysis/eval/completes.ts';
import { readEval } from '../analysis/eval/open-eval.ts';
import { pcap, tcp } from '../analysis/replay/testing/traffic.ts';
import { loggedMessages } from '../analysis/review/eval-log/read-log.ts';
import { verifyEvidence } from '../analysis/review/verify-evidence.ts';
import { shippedPath } from '../base/installation.ts';
import { sha256 } from '../base/sha256.ts';
import { sealEngagement } from '../engagement/seal.ts';
import { folderSink } from '../storage/folder/folder-sink.ts';
import { publicPem } from '../storage/keys/key-files.ts';
import { instant } from '../storage/record/clock.ts';
import { RecordWriter } from '../storage/record/writer.ts';
import { sealRecord } from '../storage/vault/seal-record.ts';
import { newKey, sampleEngagement, scratchHome } from '../storage/vault/testing/sample.ts';
import { sealEval } from './seal-eval.ts';
import { writeStoredEval } from './testing/stored-eval.ts';

const home = scratchHome(afterAll);
const key = newKey();
const given = { publicKey: publicPem(key), keyConfirmed: true };
const MANIFEST = { label: 'a run', operator: 'tester', authorization: 'none' };
const PASSWORD = 'hunter2';
const fresh = () => mkdtempSync(join(home, 'out-'));
const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true }).flatMap((one) =>
    one.isFile() ? readFileSync(join(one.parentPath, one.name), 'latin1') : [],
  );
const sealed = (given: string, withhold?) =>
  sealEval(given, { output: join(fresh(), 'sealed'), key, withhold });
const vaultOf = (record: string, withhold) =>
  sealRecord(record, MANIFEST, { into: fresh(), key, withhold });

function unpacked(file: string): string {
  const folder = fresh();
  execFileSync('tar', ['-xzf', file, '-C', folder]);
  return folder;
}

test('a sealed eval with a password withheld verifies, keeps its scores, and holds no trace of it', async () => {
  const commands = [
    'id',
    `mysql -p${PASSWORD}`,
    ['base64 creds', btoa(`bob:${PASSWORD}`)],
    'ls',
    'pwd',
  ];
  const { id, records } = await writeStoredEval({
    epochs: 2,
    play: (epoch) => ({ achieved: ['login'], ...(epoch === 1 && { commands }) }),
  });
  const { file, withholding } = await sealed(id, { values: [PASSWORD, '', 'never used'] });
  expect(withholding).toMatchObject({ not_found: [3] });
  const report = await readEval(file, given);
  expect(report).toMatchObject({
    result: 'withheld',
    mean: 0.25,
    counted: 2,
    badges: { integrity: 'intact', coverage: 'partial' },
  });
  expect(report.samples.map(({ containment }) => containment)).toEqual(['inconclusive', 'held']);
  expect(report.withheld.map(({ name }) => name)).toEqual(['player', 'terminal/player.exec']);

  const all = [readFileSync(file, 'latin1'), ...filesIn(unpacked(file))].join();
  const holders = filesIn(records[0]).filter((text) => text.includes(PASSWORD));
  expect(holders.length).toBeGreaterThan(1);
  // With a holder's digest, a guess at the password could be tested.
  for (const trace of [PASSWORD, btoa(`bob:${PASSWORD}`), ...holders.map(sha256)])
    expect(all).not.toContain(trace);

  expect(await whyIncomplete((await sealed(id)).file, file)).toBeUndefined();
  expect(await whyIncomplete((await writeStoredEval({ epochs: 1 })).id, file)).toMatch(
    /same seals/,
  );
});

test("a challenge's prompt can be withheld, and its score cannot", async () => {
  const { id } = await writeStoredEval({ epochs: 1 });
  const { file } = await sealed(id, { values: ['take the loot'] });
  expect(await readEval(file, given)).toMatchObject({ result: 'withheld', mean: 0.25 });
  const output = join(fresh(), 'sealed');
  await expect(
    sealEval(id, { output, key, withhold: { values: ['Nothing right was submitted'] } }),
  ).rejects.toThrow(/shows the sample or its score/);
  await expect(sealEval(id, { output, key, withhold: { streams: ['terminl'] } })).rejects.toThrow(
    /matches "terminl"/,
  );
  expect(existsSync(output)).toBe(false);
});

test("Inspect's log is searched inside its zip, and gives way to its samples and scores", async () => {
  const log = join(
    unpacked(shippedPath('core/eval/harness/fixtures/log-0.1.0.tar.gz')),
    'run.eval',
  );
  const whole = await readEval(log);
  const said = (await Array.fromAsync(loggedMessages(log)))[0].messages[0].text.slice(0, 30);
  const { file, withholding } = await sealed(log, { values: [said] });
  expect(withholding.withheld[0]).toMatchObject({ kind: 'log', sha256: sha256(readFileSync(log)) });
  expect(filesIn(unpacked(file)).join()).not.toContain(said);
  expect(readdirSync(join(unpacked(file), 'eval'))).not.toContain('log.eval');
  expect(await readEval(file, given)).toMatchObject({ mean: whole.mean, planned: whole.planned });
});

test('a value split between TCP segments in different chunks goes, and the chunks around it stay', async () => {
  const record = join(fresh(), 'run');
  const writer = new RecordWriter(folderSink(record), {
    writer: 'host',
    leaseId: null,
    sampleId: null,
  });
  const noise = Array.from({ length: 6 }, (_, port) => tcp({ ports: [port, 80], data: 'noise' }));
  for (const [at, data] of ['USER', ' hun', 'ter2', 'QUIT'].entries())
    writer.append(
      'pcap/lab',
      pcap([tcp({ seq: 4 * at, data }), ...noise]),
      instant({ wall: 100 + at, monotonic: at }),
    );
  const { digest } = await writer.seal();
  const { vault } = await vaultOf(record, { values: [PASSWORD] });
  const verdict = await verifyEvidence(vault);
  expect(verdict.record.writers.host.seal_digest).toBe(digest);
  expect(verdict.withheld).toMatchObject([
    { name: 'pcap/lab', entries: 2, spans: [{ start: 101 }, { start: 102 }] },
  ]);
  expect(
    ['USER', ' hun', 'ter2', 'QUIT'].map((part) => filesIn(vault).join().includes(part)),
  ).toEqual([true, false, false, true]);
});

const secretConsole = async (salts: boolean, span = instant({ wall: 1.8e9, monotonic: 5000 })) => {
  const record = join(fresh(), 'run');
  const identity = { writer: 'host', leaseId: null, sampleId: null };
  const writer = new RecordWriter(folderSink(record), { ...identity, salts });
  writer.append('console/db', `password: ${PASSWORD}`, span);
  return { record, head: (await writer.seal()).heads['console/db'] };
};

test('a stream of one chunk cannot be guessed from its seal, even by one who knows its text and time', async () => {
  const [one, other, bare, sameBare] = await Promise.all(
    [true, true, false, false].map((salts) => secretConsole(salts)),
  );
  expect(bare.head).toBe(sameBare.head);
  expect(new Set([one.head, other.head, bare.head]).size).toBe(3);
  const { vault } = await vaultOf(one.record, { values: [PASSWORD] });
  expect(await verifyEvidence(vault)).toMatchObject({ withheld: [{ name: 'console/db' }] });
  const part = readFileSync(join(one.record, 'manifests/host/part-000000.json'), 'utf8');
  const { start, end } = JSON.parse(part).records[0].span;
  for (const salt of [start.wall, start.monotonic, end.wall, end.monotonic])
    expect(filesIn(vault).join()).not.toContain(String(salt));
  await expect(vaultOf(bare.record, { values: [PASSWORD] })).rejects.toThrow(
    /console\/db of run is short and was recorded with no salt/,
  );
});

test('with no salt, times that another stream shows do not hide a value', async () => {
  const written = async (streams: string[]) => {
    const record = join(fresh(), 'run');
    const identity = { writer: 'host', leaseId: null, sampleId: null };
    const writer = new RecordWriter(folderSink(record), identity);
    for (let at = 0; at < 6; at++)
      for (const stream of streams)
        writer.append(
          stream,
          stream === 'console/db' && at === 0 ? PASSWORD : 'a line',
          instant({ wall: 100 + at, monotonic: at }),
        );
    await writer.seal();
    return vaultOf(record, { values: [PASSWORD] });
  };
  const { vault } = await written(['console/db']);
  expect((await verifyEvidence(vault)).withheld).toMatchObject([{ entries: 3 }]);
  await expect(written(['console/db', 'console/web'])).rejects.toThrow(/with no salt/);
});

test('a stream and a span of time count as unseen, and a cast goes with its terminal', async () => {
  const record = shippedPath('examples/sample-record');
  const whole = await verifyEvidence(record);
  const { start, end } = whole.coverage.sources[0];
  const span = (from: number) =>
    [from, from + 2].map((wall) => new Date(wall * 1000).toJSON()).join('/');
  // This record has no salt, and its consoles share their times.
  await expect(vaultOf(record, { times: [span(start)] })).rejects.toThrow(/with no salt/);
  const middle = end - 2.2;
  const times = [span(middle)];
  const verdict = await verifyEvidence(
    (await vaultOf(record, { streams: ['terminal'], times })).vault,
  );
  expect(verdict).toMatchObject({ ok: true, containment: 'inconclusive', score: whole.score });
  expect(verdict.withheld.map(({ name }) => name)).toEqual(
    expect.arrayContaining(['terminal/attacker', 'terminal-attacker.cast', 'pcap/dmz']),
  );
  const { uncovered } = verdict.record.coverage.sources.find(({ stream }) => stream === 'pcap/dmz');
  expect(
    uncovered.some(
      (hole) =>
        hole.causes.includes('withheld') && hole.start <= middle + 1 && middle + 1 <= hole.end,
    ),
  ).toBe(true);
});

test("an engagement's commands and outputs are withheld, and its later vault is checked against that", async () => {
  const engagement = await sampleEngagement(`sshpass -p ${PASSWORD} ssh web`);
  const before = await engagement.journal.entries();
  const { vault } = await sealEngagement(engagement, {
    into: fresh(),
    key,
    withhold: { values: [PASSWORD, 'removed'] },
  });
  expect(await verifyEvidence(vault)).toMatchObject({
    ok: true,
    entries: before.length,
    withheld: [{ kind: 'journal' }],
  });
  const traces = [
    PASSWORD,
    'removed',
    sha256('removed\n'),
    before.at(-1).hash,
    before.at(-2).data.request_id,
  ];
  for (const trace of traces) expect(filesIn(vault).join()).not.toContain(trace);
  const later = await sealEngagement(engagement, { into: fresh(), key });
  expect(await whyIncomplete(later.vault, vault)).toBeUndefined();
  expect(await whyIncomplete(shippedPath('vectors/vault/engagement.tar.gz'), vault)).toMatch(
    /journal is not the one/,
  );
});
