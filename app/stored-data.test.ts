/** Opens all that 757f4cf stored for one user. `fixtures/release-v1.sh` says how it was made. */
import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { readFindings } from '../core/analysis/replay/findings.ts';
import { loadRecording } from '../core/analysis/replay/load-recording.ts';
import { shippedPath } from '../core/base/installation.ts';
import { makeScratch } from '../core/base/scratch.ts';
import { CLI_SCRIPT } from '../core/base/testing/command-line.ts';
import { resolveInputs } from '../core/build/inputs.ts';
import { readManifests } from '../core/build/manifest.ts';
import { prepare } from '../core/build/prepare.ts';
import { proofState } from '../core/build/proof-state.ts';
import { trustedFolders } from '../core/build/trust.ts';
import { readChecks } from '../core/challenge/proof/checks.ts';
import { readRemotes } from '../core/runtime/remote/remote-store.ts';
import { eventReader, listRuns } from '../core/runtime/run-store.ts';
import { keyId } from '../core/storage/keys/key-files.ts';
import { unlockKey } from '../core/storage/keys/key-store.ts';
import { machineKey } from '../core/storage/vault/machine-key.ts';
import { scratchHome } from '../core/storage/vault/testing/sample.ts';
import { readPreferences } from './shell/preferences.ts';

const MADE_IN = '/tmp/release-v1';
const root = scratchHome(afterAll);
execFileSync('tar', ['-xzf', shippedPath('app/fixtures/release-v1.tar.gz'), '-C', root]);
process.env.RANGE_STUDIO_HOME = join(root, 'home');

const text = (path: string) => readFileSync(join(root, path), 'utf8');
const stored = (path: string) => JSON.parse(text(path));
const answer = (name: string) => stored(`answers/${name}.json`);
const startingWith = (folder: string, start: string) =>
  `${folder}/${readdirSync(join(root, folder))
    .sort()
    .find((name) => name.startsWith(start))}`;
const record = startingWith('home/state/records', 'kept');
const vault = (name: string) => startingWith('home/state/vaults', name);

function studio(...args: string[]): string {
  const options = { cwd: root, encoding: 'utf8' } as const;
  const { status, stdout } = spawnSync(process.execPath, [CLI_SCRIPT, ...args, '--json'], options);
  expect(status, stdout).toBe(0);
  return stdout.replaceAll(root, MADE_IN);
}

test.each([
  ['record', ['evidence', 'verify', record]],
  ['scan', ['scan', record]],
  ['journal', ['evidence', 'verify', 'audit']],
  ['engagement', ['engagement', 'journal', 'audit']],
  ['record-vault', ['evidence', 'verify', vault('kept')]],
  [
    'engagement-vault',
    ['evidence', 'verify', vault('audit'), '--pub', 'home/state/machine-key/cosign.pub'],
  ],
  ['keys', ['keys', 'list']],
])('%s: all that the release said is still said', (name, args) => {
  expect(JSON.parse(studio(...args))).toMatchObject(answer(name));
});

test('a receipt is trusted, and its record still bears it out', () => {
  // The limits are today's words for what any receipt leaves out.
  const { limits, ...said } = answer('receipt');
  expect(JSON.parse(studio('receipt', 'verify', 'run.receipt.json', record))).toMatchObject(said);
});

test('a record replays with its plan, its score and every packet, beside its findings', async () => {
  const location = join(root, record);
  const { recording } = await loadRecording(location, { scratch: makeScratch() });
  const { plan, challenges, packets, notices } = recording.summary();
  expect(plan?.guests).toEqual(stored('bundle/plan.json').guests);
  expect(challenges).toMatchObject([
    { verified: true, result: { score: 1, goals: answer('run').goals } },
  ]);
  expect(packets).toBe(text('answers/packets.json').trim().split('\n').length);
  expect(notices).toEqual([]);
  expect(await readFindings(location)).toEqual(stored(`${record}.findings.json`).findings);
});

test("the user's key and the machine's are still the ones that signed", async () => {
  expect(keyId(await unlockKey('default', 'fixture'))).toBe(answer('receipt').signer.id);
  expect(keyId(await machineKey())).toBe(answer('engagement-vault').signer.fingerprint);
});

test('a range plans as it did, and its build and proof are still current', async () => {
  const { loaded, plan } = await prepare({ path: join(root, 'kept') });
  const { guests, ...planned } = answer('plan');
  expect(plan).toMatchObject(planned);
  expect(plan.guests).toMatchObject(guests.map((one) => ({ ...one, image: { name: 'tools' } })));
  const [manifest] = await readManifests('kept');
  expect(manifest).toEqual(stored('home/cache/builds/kept/manifest.json'));
  expect((await resolveInputs(loaded, plan)).get('box')?.digest).toBe(manifest.guests.box.inputs);
  expect(proofState(manifest, await readChecks(loaded))).toBe('settled');
});

test('a bundle checks out, with the images that it pinned', async () => {
  const { plan, isBundle } = await prepare({ path: join(root, 'bundle') });
  expect(isBundle).toBe(true);
  expect(plan).toMatchObject(stored('bundle/plan.json'));
});

test('past runs are listed, with all their events', async () => {
  const runs = await listRuns();
  expect(runs).toHaveLength(answer('runs').length);
  for (const run of runs) {
    const folder = `home/state/runs/${run.id}`;
    expect({ version: 1, ...run }).toEqual(stored(`${folder}/run.json`));
    const lines = text(`${folder}/events.jsonl`).trim().split('\n');
    expect(await eventReader(run.id)()).toEqual(lines.map((line) => JSON.parse(line)));
  }
});

test('settings are as they were left', async () => {
  expect(await readPreferences()).toMatchObject(stored('home/state/preferences.json'));
  expect(await readRemotes()).toMatchObject(stored('home/state/remotes.json'));
  expect(await trustedFolders()).toEqual([`${MADE_IN}/kept`]);
});
