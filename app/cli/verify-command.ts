import { mkdir, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Command } from '@commander-js/extra-typings';
import { htmlReport, type ReportPart } from '../../core/analysis/review/html-report.ts';
import { isSingle, type Opened, openEvidence } from '../../core/analysis/review/open-evidence.ts';
import { scoreWords } from '../../core/analysis/review/outcome-words.ts';
import { type Outcome, soleSubject, verifyEach } from '../../core/analysis/review/verify-batch.ts';
import {
  type EvidenceOptions,
  located,
  verifyOnly,
} from '../../core/analysis/review/verify-evidence.ts';
import { StudioError } from '../../core/base/errors.ts';
import { unlessMissing, writePrivately } from '../../core/base/files.ts';
import { formatBytes } from '../../core/base/quantities.ts';
import { setting } from '../../core/base/settings.ts';
import { journalFolder } from '../../core/base/state-paths.ts';
import { DIGEST } from '../../core/format/journal/entry.ts';
import { passes } from '../../core/verify/pass-rule.ts';
import type { Verdict, VerifyProgress } from '../../core/verify/report.ts';
import {
  type Assessment,
  assess,
  assessBatch,
  assessMember,
} from '../../core/verify/words/assess.ts';
import { print, printJson } from '../output/print.ts';
import { requireOutside, requireReplaceable } from './output-guard.ts';
import { collect, expectedSeals, readKeyFile } from './record-inputs.ts';
import { printRows } from './rows.ts';
import { vaultText } from './vault-text.ts';
import { oneLine, verdictText } from './verdict-text.ts';

interface Printing {
  strict?: boolean;
  json?: boolean;
  html?: string;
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

type Row = Pick<Outcome, 'name' | 'verdict' | 'receipt' | 'failure'> &
  Pick<Verdict, 'ok' | 'containment' | 'score'> &
  Assessment;

function rowOf({ name, verdict, receipt, failure }: Outcome, strict?: boolean): Row {
  const assessment = assessMember({ verdict, receipt, failure });
  const { containment = null, score = null } = verdict ?? {};
  const ok = passes(assessment.result, strict);
  return { name, ok, ...assessment, containment, score, verdict, receipt, failure };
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
      (one.verdict && scoreWords(one.verdict)) ?? '-',
      oneLine(one.sentence),
    ]);
    printRows([], rows);
    print(`\n${whole.sentence}`);
  }
  await exportHtml(html, results);
  return ok;
}

/** An eval log names its records, and what was skipped must be listed: neither waits for `--all`. */
function isBatch({ found }: Opened): boolean {
  return found.length > 1 && found.some(({ expectSeals, failure }) => expectSeals || failure);
}

async function verify(
  path: string,
  opened: Opened,
  options: EvidenceOptions,
  { all, ...printing }: Printing & { all?: boolean },
): Promise<boolean> {
  const listsAll = all || isBatch(opened);
  if (!listsAll && !(opened.hasReceipts && isSingle(opened.found)))
    return reportOne(path, await verifyOnly(path, opened, options), [], printing);
  const outcomes: Outcome[] = [];
  for await (const one of verifyEach(path, opened, options)) outcomes.push(one);
  const subject = listsAll ? undefined : soleSubject(outcomes);
  if (subject?.failure) throw StudioError.from(subject.failure);
  if (!subject?.verdict) return reportAll(outcomes, printing);
  const receipts = outcomes.filter(({ isReceipt }) => isReceipt);
  return reportOne(path, located(subject.verdict, path), receipts, printing);
}

/** `evidence verify` and `vault verify` are one command: each takes any format. */
export function addVerify(parent: Command): void {
  parent
    .command('verify')
    .description('check every hash of a record, journal or vault, against what is held elsewhere')
    .argument(
      '<path>',
      "a folder, a zip or tar.gz, an s3:// prefix, an engagement's id, or an Inspect eval log",
    )
    .option(
      '--expect-seal <writer=digest>',
      "for a record: a writer's seal digest; repeat for each writer",
      collect,
    )
    .option(
      '--binding <file>',
      'take the digests from what `down --json` printed, or from an eval log',
    )
    .option('--pub <file>', 'for a vault: the public key that must have signed it')
    .option('--expect-head <hash>', 'for a journal or vault: an entry that must be in its chain')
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
      async (given, { expectSeal, binding, pub, expectHead, identity, shallow, ...printing }) => {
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
        const options: EvidenceOptions = {
          expectSeals: await expectedSeals(expectSeal, binding, path),
          shallow,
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
        const opened = await openEvidence(path, { ...options, countsReceipts: true });
        const ok = await verify(path, opened, options, printing).finally(opened.close);
        if (ok) process.exitCode = 0;
      },
    );
}
