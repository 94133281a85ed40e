import { mkdir, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Command } from '@commander-js/extra-typings';
import { StudioError } from '../../core/errors.ts';
import type { VerifyProgress } from '../../core/evidence/report.ts';
import { unlessMissing } from '../../core/files.ts';
import { statePath } from '../../core/folders.ts';
import { DIGEST } from '../../core/journal/entry.ts';
import { readEvalLog } from '../../core/review/eval-log/eval-log.ts';
import { htmlReport, type ReportPart } from '../../core/review/html-report.ts';
import { openEvidence } from '../../core/review/open-evidence.ts';
import { passes, sentenceOf } from '../../core/review/verdict.ts';
import {
  type EvidenceOptions,
  verifyEach,
  verifyEvidence,
} from '../../core/review/verify-evidence.ts';
import { setting } from '../../core/settings.ts';
import { print, printJson } from './output.ts';
import { requireOutside, requireReplaceable } from './output-guard.ts';
import { collect, expectedSeals, readKeyFile } from './record-inputs.ts';
import { printRows } from './rows.ts';
import { vaultText } from './vault-text.ts';
import { verdictText } from './verdict-text.ts';

interface Printing {
  strict?: boolean;
  json?: boolean;
  html?: string;
}

/** A path that exists wins over an engagement of the same name. */
async function pathOrEngagement(given: string): Promise<string> {
  if (!/^[a-z0-9-]+$/.test(given) || (await unlessMissing(stat(given)))) return given;
  const store = statePath('evidence', given);
  return (await unlessMissing(stat(store))) ? store : given;
}

/** The cursor is left at the start of the line, so that the verdict overwrites it. */
function showProgress({ bytes }: VerifyProgress): void {
  process.stderr.write(`\x1b[K${Math.round(bytes / 1e6)} MB\r`);
}

async function exportHtml(file: string | undefined, parts: ReportPart[]): Promise<void> {
  if (file === undefined) return;
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, htmlReport(parts));
}

async function verifyOne(
  path: string,
  options: EvidenceOptions,
  { strict, json, html }: Printing,
): Promise<boolean> {
  const verdict = await verifyEvidence(path, options);
  const ok = passes(verdict, strict);
  if (json) printJson({ ...verdict, ok });
  else print(verdict.format === 'record' ? verdictText(verdict, ok) : vaultText(verdict, ok));
  await exportHtml(html, [{ name: path, verdict }]);
  return ok;
}

async function verifyAll(
  path: string,
  options: EvidenceOptions,
  { strict, json, html }: Printing,
): Promise<boolean> {
  const opened = await openEvidence(path, options);
  const results: (ReportPart & { ok: boolean })[] = [];
  try {
    for await (const { name, verdict, failure } of verifyEach(
      opened.unpacked ?? path,
      opened.found,
      options,
    )) {
      results.push({
        name,
        ok: verdict !== undefined && passes(verdict, strict),
        verdict,
        failure,
      });
    }
  } finally {
    await opened.close();
  }
  const ok = results.every((one) => one.ok);
  const rows = results.map((one) => [
    one.ok ? 'OK' : 'FAILED',
    one.name,
    one.verdict ? sentenceOf(one.verdict) : String(one.failure?.message),
  ]);
  if (json) printJson({ ok, results });
  else printRows([], rows);
  await exportHtml(html, results);
  return ok;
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
    .option('--strict', 'exit 0 only with four green badges and no problem')
    .option('--html <file>', 'also write a self-contained report')
    .option('--json', 'print the report as JSON')
    .action(
      async (
        given,
        { expectSeal, binding, pub, expectHead, identity, shallow, all, ...printing },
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
        const options: EvidenceOptions = {
          ...{
            expectSeals: await expectedSeals(expectSeal, binding, path),
            shallow,
            head,
            publicKeyFile: pub,
          },
          onProgress: process.stderr.isTTY ? showProgress : undefined,
          publicKey: pub === undefined ? undefined : await readKeyFile(pub),
          secret: identity === undefined ? setting('PASSPHRASE') : await readKeyFile(identity),
        };
        // Leaving by `exit` removes what was unpacked, which may have been encrypted.
        for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));
        // Node exits with this code if the work ever stalls, which must not read as a pass.
        process.exitCode = 1;
        const isMany = all || ((await readEvalLog(path))?.length ?? 0) > 1;
        const ok = await (isMany ? verifyAll : verifyOne)(path, options, printing);
        if (ok) process.exitCode = 0;
      },
    );
}
