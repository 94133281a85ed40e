import { PassThrough } from 'node:stream';
import { allFinished } from '../../base/waiting.ts';
import { type Clone, profileOf } from '../../format/engagement.ts';
import { lifecycle, type NewEntry } from '../../format/journal/entry.ts';
import type { RangeOracle } from '../../runtime/attached-run.ts';
import { BUSYBOX, busyboxScript } from '../../runtime/channel/gate-tools.ts';
import { type Collected, recordArtifacts } from '../artifacts.ts';
import { GUEST } from '../profile-range.ts';
import type { Engagement } from '../store.ts';
import { passOn } from './pass-on.ts';
import { type CloneRunner, cloneOracle } from './runner.ts';
import { cloneStates } from './states.ts';

const GROUND_TRUTH_MS = 30_000;
const MAX_COMPLAINT = 1000;

// As the clone's user, so that a link planted at ~/evidence reaches nothing that they could not read.
const ARCHIVE = `[ -e evidence ] || exit 0; cd evidence && exec ${BUSYBOX} tar -c -f - .`;

async function collectFiles(
  { scope, journal }: Engagement,
  clone: Clone,
  oracle: RangeOracle,
): Promise<Collected> {
  const { user } = profileOf(scope, clone.profile);
  const archive = new PassThrough();
  let complaint = '';
  const sending = oracle
    .stream(GUEST, busyboxScript(ARCHIVE), { user }, (name, bytes) => {
      if (name === 'stdout') return passOn(archive, bytes);
      complaint = (complaint + bytes).slice(0, MAX_COMPLAINT);
      return undefined;
    })
    .finally(() => archive.end());
  const [collected, { rc }] = await Promise.all([
    recordArtifacts(journal, clone.name, archive),
    sending,
  ]);
  if (rc !== 0) collected.skipped.push(complaint.trim() || `tar ended with status ${rc}`);
  return collected;
}

async function groundTruth(
  { scope, journal }: Engagement,
  { name, profile }: Clone,
  oracle: RangeOracle,
): Promise<NewEntry[]> {
  const endpoint = profileOf(scope, profile).ground_truth;
  if (!endpoint) return [];
  const url = `http://127.0.0.1:${endpoint.port}${endpoint.path}`;
  const argv = [BUSYBOX, 'wget', '-q', '-S', '-Y', 'off', '-O', '-', url];
  const { rc, stdout, stderr, stdoutTruncated } = await oracle.exec(GUEST, argv, {
    budgetMs: GROUND_TRUTH_MS,
  });
  const entry = { kind: 'ground_truth', clone: name, data: { package: profile, url } };
  if (rc !== 0 || stdoutTruncated) {
    const said = stderr.toString().trim().split('\n').at(-1)?.slice(0, MAX_COMPLAINT);
    const error = stdoutTruncated ? 'the answer is over 16 MiB' : said || 'no answer in time';
    return [{ ...entry, data: { ...entry.data, error } }];
  }
  const status = Number(
    [...stderr.toString().matchAll(/^\s*HTTP\/\S+ (\d{3})/gm)].at(-1)?.[1] ?? 0,
  );
  const { digest } = await journal.put(stdout);
  return [{ ...entry, data: { ...entry.data, status }, items: { response: digest } }];
}

/** Records a running clone's `~/evidence`, then its ground truth, then that this was done. */
export async function collectClone(
  runner: CloneRunner,
  engagement: Engagement,
  clone: Clone,
): Promise<Collected> {
  const oracle = await cloneOracle(runner, engagement, clone.name);
  const collected = await collectFiles(engagement, clone, oracle);
  const truth = await groundTruth(engagement, clone, oracle);
  await engagement.journal.append(...truth, lifecycle('collect', collected, clone.name));
  return collected;
}

/** By clone. One that is not running is null, and leaves no entry. */
export async function collectAll(
  runner: CloneRunner,
  engagement: Engagement,
): Promise<Record<string, Collected | null>> {
  const results = (await cloneStates(engagement)).map(
    async (clone) =>
      [
        clone.name,
        clone.state === 'running' ? await collectClone(runner, engagement, clone) : null,
      ] as const,
  );
  return Object.fromEntries(await allFinished(results));
}
