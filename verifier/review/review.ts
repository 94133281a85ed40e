/**
 * What was dropped in, its verdicts out. `search.ts` finds each thing, through archives (`../files/`),
 * and the checks and the words are those of `core/`, as on the command line.
 */
import { recordDetails } from '../../core/analysis/review/details.ts';
import type { ReportPart } from '../../core/analysis/review/html-report.ts';
import {
  checkReceipt,
  heldToKey,
  type Judged,
  RECEIPT_BYTES,
  tooLargeForReceipt,
} from '../../core/analysis/review/receipt/check-receipt.ts';
import { noEvidence } from '../../core/analysis/review/search-rules.ts';
import { type Failure, StudioError, toFailure } from '../../core/base/errors.ts';
import { decodeUnicode } from '../../core/base/unicode.ts';
import { isLitter } from '../../core/format/litter.ts';
import type { ExpectedSeals } from '../../core/format/record/format.ts';
import { checkEval } from '../../core/verify/eval/check-eval.ts';
import type { Anchors } from '../../core/verify/inputs.ts';
import { checkSeals } from '../../core/verify/record/seals.ts';
import type { CheckedRecord } from '../../core/verify/verify.ts';
import { type Bytes, blobBytes } from '../files/bytes.ts';
import { contentOf, Folder } from '../files/folder.ts';
import { anchorsIn } from './anchors.ts';
import { evidenceIn, readLog, verifySealed } from './eval.ts';
import { browserPlatform } from './platform.ts';
import { type Found, search } from './search.ts';
import { type Progress, verifyFolder } from './verify-folder.ts';

export interface Dropped {
  /** With `/`, from the top of what was dropped. */
  path: string;
  file: Blob;
}

export interface ReviewRequest {
  files: Dropped[];
  /** What to hold it against, as pasted, and whether that came by another route than the evidence. */
  anchors: string;
  isConfirmed: boolean;
  secret: string;
}

function failureOf(error: unknown): Failure {
  if (!(error instanceof DOMException)) return toFailure(error);
  const message = `The browser could not read a file: ${error.message}`;
  return {
    code: 'record-changed',
    message,
    hint: 'Copy the evidence to a disk of this machine, and drop it again.',
  };
}

function requireNone(given: unknown, what: string, instead: string): void {
  // An anchor that was passed over in silence would seem to have held.
  if (given)
    throw new StudioError('invalid-anchor', `This is ${what}, which that cannot anchor.`, instead);
}

const sealsKey = (digests: unknown[]): string => digests.toSorted().join();

class Review {
  readonly #request: ReviewRequest;
  readonly #progress: Progress;
  readonly #hasReceipts: boolean;
  /** The sound records so far, by their seal digests, for the receipts. */
  readonly #records = new Map<string, CheckedRecord>();

  constructor(request: ReviewRequest, progress: Progress, hasReceipts: boolean) {
    this.#request = request;
    this.#progress = progress;
    this.#hasReceipts = hasReceipts;
  }

  async partOf(found: Found): Promise<Omit<ReportPart, 'name'>> {
    if (found.kind === 'skipped') throw found.error;
    const { name } = found;
    const anchors = anchorsIn(this.#request.anchors, this.#request.isConfirmed, name);
    if (found.kind === 'receipt')
      return { receipt: await this.#receipt(found.file, name, anchors) };
    if ('file' in found)
      requireNone(
        anchors.seals ?? anchors.head,
        'an eval',
        "Give its signer's public key, or nothing.",
      );
    if (found.kind === 'log') {
      requireNone(anchors.publicKey, 'an eval with no signature', 'Ask for the sealed eval.');
      const log = await readLog(found.file, name);
      return {
        eval: checkEval({ ...(await evidenceIn(found.folder, anchors, this.#progress)), log }),
      };
    }
    if ('file' in found)
      return { eval: await verifySealed(found.file, name, anchors, this.#progress) };
    // Beside a receipt, the key and the root are for that.
    const { seals, digestOrigin } = anchors;
    const own = found.kind === 'record' && this.#hasReceipts ? { seals, digestOrigin } : anchors;
    const checked = await verifyFolder(
      found.folder,
      name,
      own,
      { format: found.kind },
      this.#progress,
    );
    const record = 'writers' in checked ? checked : checked.held;
    if (this.#hasReceipts && record && checked.report.ok && !checked.report.withheld)
      this.#records.set(sealsKey(record.writers.map(({ report }) => report.seal_digest)), record);
    return { verdict: checked.report };
  }

  async #receipt(file: Bytes, name: string, anchors: Anchors): Promise<ReportPart['receipt']> {
    const bytes = await contentOf(file, RECEIPT_BYTES);
    if (!bytes) throw tooLargeForReceipt(name);
    if (this.#records.size === 0)
      requireNone(anchors.seals ?? anchors.head, 'a receipt', "Give its signer's public key.");
    const key =
      anchors.publicKey === undefined
        ? undefined
        : await browserPlatform.readKey(anchors.publicKey);
    const keys = key && anchors.keyOrigin === 'outside' ? [{ name: 'the key you gave', key }] : [];
    const reviewOf = async (seals: ExpectedSeals): Promise<Judged | undefined> => {
      const record = this.#records.get(sealsKey(Object.values(seals)));
      return (
        record &&
        recordDetails({
          ...record,
          ...(await checkSeals(name, record, { seals, digestOrigin: 'outside' })),
        })
      );
    };
    return heldToKey(
      await checkReceipt(decodeUnicode(bytes), { ...anchors, keys, reviewOf }, browserPlatform),
      key?.id,
    );
  }
}

async function findIn({ files, secret }: ReviewRequest, progress: Progress): Promise<Found[]> {
  const root = new Folder();
  for (const { path, file } of files) {
    if (root.put(path.split('/'), blobBytes(file))) continue;
    throw new StudioError(
      'invalid-input',
      `Two things named ${path} were dropped.`,
      'Drop one at a time.',
    );
  }
  const found = await search(root, '', {
    depth: 0,
    secret,
    onUnpacked: (bytes) => progress('Unpacking', bytes),
  });
  if (found.length > 0) return found;
  const isEmpty = files.every(({ path }) => path.split('/').some(isLitter));
  throw noEvidence(root.size === 1 ? String(root.names[0]) : 'What you dropped', isEmpty);
}

/** Never rejects: what cannot be read is skipped, with the reason. */
export async function review(request: ReviewRequest, progress: Progress): Promise<ReportPart[]> {
  const found = await findIn(request, progress).catch((error): Found[] => [
    { kind: 'skipped', name: '', error },
  ]);
  const receipts = found.filter(({ kind }) => kind === 'receipt');
  const reviewing = new Review(request, progress, receipts.length > 0);
  const parts: ReportPart[] = [];
  // Receipts come last, so that the records that they vouch for are known by then.
  for (const one of [...found.filter(({ kind }) => kind !== 'receipt'), ...receipts]) {
    const part = await reviewing.partOf(one).catch((error) => ({ failure: failureOf(error) }));
    parts.push({ name: one.name, ...part });
  }
  return parts;
}
