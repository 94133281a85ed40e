/** Whether evidence that was handed over later is the whole of a copy from which parts were withheld. */
import { StudioError } from '../../base/errors.ts';
import { asText, type Entry, eventOf } from '../../format/journal/entry.ts';
import { Journal } from '../../storage/journal/journal.ts';
import { commitmentTo } from '../../storage/withhold/journal.ts';
import type { Withheld } from '../../verify/report.ts';
import { onlyOne, openEvidence } from '../review/open-evidence.ts';
import { digestFrom } from '../review/sealed-eval/open-sealed.ts';
import { verifyOnly } from '../review/verify-evidence.ts';
import { evalKind, readEval } from './open-eval.ts';

interface Compared {
  ok: boolean;
  /** The seal digests of each record in it, joined. */
  records: string[];
  withheld: Withheld[];
  /** Of a journal or vault. */
  entries?: Entry[];
  /** Of Inspect's log, where it holds one. */
  logSha256?: string;
}

/** A sealing that withheld from a journal notes its salt there, with the head that it committed to. */
function commitmentsIn(entries: Entry[]): string[] {
  const hashes = new Set(entries.map(({ hash }) => hash));
  return entries
    .filter((entry) => eventOf(entry) === 'seal' && hashes.has(asText(entry.data.whole_head)))
    .map(({ data }) => commitmentTo(asText(data.whole_head), asText(data.salt)));
}

/** Why it is not, or undefined if it is. */
function whyNotWhole(later: Compared, earlier: Compared): string | undefined {
  if (earlier.ok && earlier.withheld.length === 0) {
    const hint = 'Give --completes the copy that parts were withheld from.';
    throw new StudioError('invalid-anchor', 'Nothing was withheld from the earlier copy.', hint);
  }
  if (!earlier.ok) return 'the earlier copy does not verify';
  if (!later.ok) return 'it does not verify';
  if (later.withheld.length > 0) return 'parts of it are withheld too';
  const records = new Set(later.records);
  if (earlier.records.some((seals) => !records.has(seals)))
    return 'its records do not have the same seals';
  const digests = [later.logSha256, ...commitmentsIn(later.entries ?? [])];
  const other = earlier.withheld.find(({ sha256 }) => sha256 && !digests.includes(sha256));
  return other && `${other.name} is not the one that was withheld`;
}

const joined = (digests: unknown[]): string => digests.map(String).sort().join();

async function evalToCompare(path: string): Promise<Compared> {
  let logSha256: string | undefined;
  const {
    result,
    samples,
    withheld = [],
  } = await readEval(path, {
    async onContents({ logFile }) {
      logSha256 = logFile === null ? undefined : await digestFrom(logFile, 0);
    },
  });
  const records = samples.flatMap(({ seals }) => (seals ? joined(Object.values(seals)) : []));
  return { ok: result !== 'fails', records, withheld, logSha256 };
}

async function toCompare(path: string, secret: string | undefined): Promise<Compared> {
  if (await evalKind(path)) return evalToCompare(path);
  const opened = await openEvidence(path, { secret });
  try {
    const verdict = await verifyOnly(path, opened, {});
    const record = verdict.format === 'record' ? verdict : verdict.record;
    const seals = Object.values(record?.writers ?? {}).map(({ seal_digest }) => seal_digest);
    const hasEntries = verdict.ok && verdict.format !== 'record';
    const entries = hasEntries ? await new Journal(onlyOne(opened, path).path).entries() : [];
    const { ok, withheld = [] } = verdict;
    return { ok, records: record ? [joined(seals)] : [], withheld, entries };
  } finally {
    await opened.close();
  }
}

export async function whyIncomplete(
  later: string,
  earlier: string,
  secret?: string,
): Promise<string | undefined> {
  return whyNotWhole(await toCompare(later, secret), await toCompare(earlier, secret));
}
