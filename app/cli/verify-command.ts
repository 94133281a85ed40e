import { mkdir, stat } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import type { Command } from '@commander-js/extra-typings';
import { htmlReport, type ReportPart } from '../../core/analysis/review/html-report.ts';
import { isSingle, type Opened, openEvidence } from '../../core/analysis/review/open-evidence.ts';
import { scoreWords } from '../../core/analysis/review/outcome-words.ts';
import { type Outcome, soleSubject, verifyEach } from '../../core/analysis/review/verify-batch.ts';
import {
  type EvidenceOptions,
  located,
  verifyEvidence,
  verifyOnly,
} from '../../core/analysis/review/verify-evidence.ts';
import { StudioError } from '../../core/base/errors.ts';
import { unlessMissing, writePrivately } from '../../core/base/files.ts';
import { formatBytes } from '../../core/base/quantities.ts';
import { setting } from '../../core/base/settings.ts';
import { journalFolder } from '../../core/base/state-paths.ts';
import { DIGEST } from '../../core/format/journal/entry.ts';
import { baseName } from '../../core/format/source.ts';
import type { EvalReport } from '../../core/verify/eval/report.ts';
import { meanWords } from '../../core/verify/eval/words.ts';
import { passes } from '../../core/verify/pass-rule.ts';
import type { Report, Verdict, VerifyProgress } from '../../core/verify/report.ts';
import {
  type Assessment,
  assess,
  assessBatch,
  assessMember,
} from '../../core/verify/words/assess.ts';
import { print, printJson, progress } from '../output/print.ts';
import { requireOutside, requireReplaceable } from './output-guard.ts';
import { collect, expectedSeals, readKeyFile, readTimestampRoots } from './record-inputs.ts';
import { printRows } from './rows.ts';
import { vaultText } from './vault-text.ts';
import { oneLine, verdictText } from './verdict-text.ts';

interface Printing {
  strict?: boolean;
  json?: boolean;
  html?: string;
}

interface Options extends EvidenceOptions {
  isLogTrusted?: boolean;
}

/** A path that exists wins over an engagement of the same name. */
async function pathOrEngagement(given: string): Promise<string> {
  if (!/^[a-z0-9-]+$/.test(given) || (await unlessMissing(stat(given)))) return given;
  const store = journalFolder(given);
  return (await unlessMissing(stat(store))) ? store : given;
}

/** The cursor is left at the start of the line, so that the verdict overwrites it. */
function showProgress({ bytes }: VerifyProgress): void {
  process.stderr.write(`\x1b[K${formatBytes(bytes)}\r`);
}

async function exportHtml(file: string | undefined, parts: ReportPart[]): Promise<void> {
  if (file === undefined) return;
  await mkdir(dirname(file), { recursive: true });
  await writePrivately(file, htmlReport(parts));
}

type Row = Pick<Outcome, 'name' | 'verdict' | 'receipt' | 'eval' | 'failure'> &
  Pick<Verdict, 'ok' | 'containment' | 'score'> &
  Assessment;

function rowOf(outcome: Omit<Outcome, 'path'>, strict?: boolean): Row {
  const { name, verdict, receipt, eval: whole, failure } = outcome;
  const assessment = assessMember(outcome);
  const containment = (verdict ?? whole)?.containment ?? null;
  const score = verdict?.score ?? whole?.mean ?? null;
  const ok = passes(assessment.result, strict);
  return { name, ok, ...assessment, containment, score, verdict, receipt, eval: whole, failure };
}

/** An anchor that was passed over in silence would seem to have held. */
async function verifyEval(
  path: string,
  root: string,
  { expectSeals = {}, head, publicKey, publicKeyFile, isLogTrusted, timestampRoots }: Options,
  onVerified?: (report: Report) => void,
): Promise<EvalReport> {
  // Its schemas are slow to load, and most evidence is no eval.
  const { evalKind, readEval } = await import('../../core/analysis/eval/open-eval.ts');
  const isSealed = (await evalKind(path)) === 'sealed';
  if (head || Object.keys(expectSeals).length > 0 || (isSealed ? isLogTrusted : publicKey)) {
    const [what, flag] = isSealed
      ? ['a sealed eval', '--pub']
      : ['an eval with no signature', '--trust-log'];
    throw new StudioError(
      'invalid-anchor',
      `This is ${what}, which that cannot anchor.`,
      `Anchor it with ${flag}.`,
    );
  }
  const key = { publicKey, publicKeyFile, keyConfirmed: true, opened: root };
  return readEval(path, { ...key, isLogTrusted, timestampRoots, onVerified });
}

/** A record that is sound by itself must not pass in a place where the eval contradicts it. */
async function failContradicted(results: Row[], { samples, signer }: EvalReport): Promise<void> {
  const byName = new Map(results.map((row) => [row.name, row]));
  for (const { record, seals, verdict } of samples) {
    const row = record && verdict?.result === 'fails' && byName.get(baseName(record));
    if (!row) continue;
    Object.assign(row, verdict, { ok: false });
    // A sealed eval's records are no longer unpacked.
    if (signer || !seals || row.verdict?.format !== 'record') continue;
    const { writers } = row.verdict;
    if (Object.entries(seals).some(([name, digest]) => writers[name]?.seal_digest !== digest))
      row.verdict = await verifyEvidence(record, { expectSeals: seals });
  }
}

async function reportEval(
  path: string,
  root: string,
  options: Options,
  { strict, json, html }: Printing,
): Promise<boolean> {
  const results: Row[] = [];
  const keep = (verdict: Report): void =>
    void results.push(rowOf({ name: baseName(verdict.location), verdict }));
  const report = await verifyEval(path, root, options, json ? keep : undefined);
  const ok = passes(report.result, strict);
  await failContradicted(results, report);
  if (report.signer) {
    // Its records were unpacked only to be verified.
    for (const row of report.samples) row.record &&= baseName(row.record);
    for (const { verdict, name } of results) if (verdict) verdict.location = name;
  }
  results.sort((left, right) => (left.name < right.name ? -1 : 1));
  if (json) printJson({ ...report, ok, location: root, score: report.mean, results, skipped: [] });
  else print((await import('./eval-text.ts')).evalText(report, ok));
  await exportHtml(html, [{ name: root, eval: report }]);
  return ok;
}

async function reportOne(
  path: string,
  verdict: Verdict,
  ownReceipts: Outcome[],
  { strict, json, html }: Printing,
): Promise<boolean> {
  const assessment = assess(verdict);
  const ok = passes(assessment.result, strict);
  const receipts = ownReceipts.map((one) => rowOf(one));
  if (json) printJson({ ...verdict, ok, ...assessment, ...(receipts[0] && { receipts }) });
  else {
    print(verdict.format === 'record' ? verdictText(verdict, ok) : vaultText(verdict, ok));
    for (const { name, sentence } of receipts) print(`\n${oneLine(name)}: ${sentence}`);
  }
  await exportHtml(html, [{ name: path, verdict }, ...receipts]);
  return ok;
}

function statusWord({ result, ok }: Assessment & { ok: boolean }): string {
  if (result === 'skipped' || result === 'violated') return result.toUpperCase();
  return ok ? 'OK' : 'FAILED';
}

async function reportAll(outcomes: Outcome[], { strict, json, html }: Printing): Promise<boolean> {
  const results = outcomes.map((one) => rowOf(one, strict));
  const whole = assessBatch(results);
  const ok = passes(whole.result, strict);
  const skipped = results.flatMap(({ name, failure }) =>
    failure ? [{ path: name, reason: failure.message }] : [],
  );
  if (json) {
    const receipts = results.filter(({ receipt }) => receipt);
    const others = results.filter(({ receipt }) => !receipt);
    printJson({ ok, ...whole, results: others, receipts, skipped });
  } else {
    const rows = results.map((one) => [
      statusWord(one),
      oneLine(one.name),
      one.containment ?? '-',
      (one.verdict ? scoreWords(one.verdict) : one.eval && meanWords(one.eval)) ?? '-',
      oneLine(one.sentence),
    ]);
    printRows([], rows);
    print(`\n${whole.sentence}`);
  }
  await exportHtml(html, results);
  return ok;
}

/** What was skipped must be listed, which does not wait for `--all`. */
function isBatch({ found }: Opened): boolean {
  return found.length > 1 && found.some(({ failure }) => failure);
}

async function verify(
  path: string,
  opened: Opened,
  options: Options,
  { all, ...printing }: Printing & { all?: boolean },
): Promise<boolean> {
  const [first, other] = opened.found;
  const isLoneEval = first.kind === 'eval' && !other && !opened.hasCompanions;
  if (isLoneEval && (!all || first.path === resolve(path)))
    return reportEval(first.path, path, options, printing);
  if (options.isLogTrusted)
    throw new StudioError(
      'invalid-anchor',
      `${path} is not an eval log.`,
      'Leave out --trust-log.',
    );
  const listsAll = all || isBatch(opened) || (first.kind === 'eval' && !other);
  if (!listsAll && !(opened.hasCompanions && isSingle(opened.found)))
    return reportOne(path, await verifyOnly(path, opened, options), [], printing);
  const outcomes: Outcome[] = [];
  const batch = { ...options, verifyEval: (one: string) => verifyEval(one, path, options) };
  for await (const one of verifyEach(path, opened, batch)) outcomes.push(one);
  const subject = listsAll ? undefined : soleSubject(outcomes);
  if (subject?.failure) throw StudioError.from(subject.failure);
  if (!subject?.verdict) return reportAll(outcomes, printing);
  const receipts = outcomes.filter(({ isReceipt }) => isReceipt);
  return reportOne(path, located(subject.verdict, path), receipts, printing);
}

/** A path that exists wins over a stored eval of the same name. */
async function namesStoredEval(path: string): Promise<boolean> {
  if (/[\\/:]/.test(path) || (await unlessMissing(stat(path)))) return false;
  return (await import('../../core/storage/eval/read-eval.ts')).isStoredEval(path);
}

async function verifyAt(path: string, options: Options, printing: Printing): Promise<boolean> {
  if (await namesStoredEval(path)) return reportEval(path, path, options, printing);
  const opened = await openEvidence(path, { ...options, countsCompanions: true });
  return verify(path, opened, options, printing).finally(opened.close);
}

async function requireWhole(path: string, earlier: string, { secret }: Options): Promise<void> {
  const why = await (await import('../../core/analysis/eval/completes.ts')).whyIncomplete(
    path,
    earlier,
    secret,
  );
  if (why === undefined)
    return progress(oneLine(`This holds all that was withheld from ${earlier}.`));
  const message = `${path} does not complete ${earlier}: ${why}.`;
  throw new StudioError(
    'record-unverified',
    message,
    'Ask for the same evidence, sealed with nothing withheld.',
  );
}

/** `evidence verify` and `vault verify` are one command: each takes any format. */
export function addVerify(parent: Command): void {
  parent
    .command('verify')
    .description(
      'check every hash of a record, journal, vault or eval, against what is held elsewhere',
    )
    .argument(
      '<path>',
      "a folder, a zip or tar.gz, an s3:// prefix, an engagement's id, or an eval: its id, its Inspect log or its sealed file",
    )
    .option(
      '--expect-seal <writer=digest>',
      "for a record: a writer's seal digest; repeat for each writer",
      collect,
    )
    .option(
      '--binding <file>',
      'for a record: its binding, as `down --json` printed it, or an Inspect log',
    )
    .option('--pub <file>', 'for a vault or a sealed eval: the public key that must have signed it')
    .option(
      '--trust-log',
      'for an Inspect log: it is yours, or came by another route than its records',
    )
    .option('--expect-head <hash>', 'for a journal or vault: an entry that must be in its chain')
    .option('--timestamp-root <file>', 'the root certificate that its timestamp must lead to')
    .option(
      '--completes <path>',
      'an earlier copy with parts withheld, of which this must be the whole',
    )
    .option('--identity <file>', 'the age identity that opens an encrypted archive')
    .option('--shallow', "replay a record's chains without reading its chunks")
    .option('--all', 'verify everything in a folder of many')
    .option(
      '--strict',
      'exit 0 only if it is green: anchored, whole, contained, and with no caveat',
    )
    .option('--html <file>', 'also write a self-contained report')
    .option('--json', 'print the report as JSON')
    .action(
      async (
        given,
        {
          expectSeal,
          binding,
          pub,
          expectHead,
          identity,
          shallow,
          trustLog,
          timestampRoot,
          completes,
          ...printing
        },
      ) => {
        const path = await pathOrEngagement(given);
        if (printing.html !== undefined) {
          requireOutside(printing.html, path);
          await requireReplaceable(printing.html, /^<!doctype html/i);
        }
        const head = expectHead?.toLowerCase();
        if (head !== undefined && !DIGEST.test(head)) {
          throw new StudioError(
            'invalid-anchor',
            '--expect-head is not 64 hex digits.',
            "Give an entry's whole hash.",
          );
        }
        const options: Options = {
          isLogTrusted: trustLog,
          expectSeals: await expectedSeals(expectSeal, binding, path),
          shallow,
          timestampRoots: await readTimestampRoots(timestampRoot, path),
          head,
          publicKeyFile: pub,
          bindingFile: binding,
          onProgress: process.stderr.isTTY ? showProgress : undefined,
          publicKey: pub === undefined ? undefined : await readKeyFile(pub),
          secret: identity === undefined ? setting('PASSPHRASE') : await readKeyFile(identity),
        };
        // Leaving by `exit` removes what was unpacked, which may have been encrypted.
        for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));
        // Node exits with this code if the work ever stalls, which must not read as a pass.
        process.exitCode = 1;
        if (completes !== undefined) await requireWhole(path, completes, options);
        if (await verifyAt(path, options, printing)) process.exitCode = 0;
      },
    );
}
