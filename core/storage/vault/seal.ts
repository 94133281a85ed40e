import { type KeyObject, sign } from 'node:crypto';
import { chmod, mkdir, mkdtemp, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { StudioError } from '../../base/errors.ts';
import { unlessMissing } from '../../base/files.ts';
import { sha256 } from '../../base/sha256.ts';
import {
  type Entry,
  JOURNAL_FILE,
  provisionedImages,
  timestamp,
} from '../../format/journal/entry.ts';
import { indentedJson } from '../../format/journal/exact-json.ts';
import { ROOT_TIMESTAMP_FILE } from '../../format/timestamp.ts';
import { BUNDLE_FILE, KEY_FILE, provenanceKey, ROOT_FILE } from '../../format/vault/file-names.ts';
import type { Root } from '../../format/vault/root.ts';
import type { TimestampReport, VaultReport, Withholding } from '../../verify/report.ts';
import { verify } from '../../verify/verify.ts';
import { vaultFailure } from '../../verify/words/vault.ts';
import type { Encrypt } from '../archive/age.ts';
import { folderSource } from '../folder/folder-source.ts';
import { keyId, publicPem } from '../keys/key-files.ts';
import { requestTimestamp, timestampAuthority, trustedTimestampRoots } from '../keys/timestamps.ts';
import { nodePlatform } from '../platform.ts';
import { cannotWithhold, type Withholder, type WithholdRequest } from '../withhold/request.ts';
import { packFolder } from './pack.ts';

export interface SealOptions {
  /** The folder in which the vault is made. */
  into: string;
  key: KeyObject;
  /** One tar.gz in place of a folder. */
  archive?: boolean;
  /** Implies `archive`. */
  encrypt?: Encrypt;
  withhold?: WithholdRequest;
  /** An RFC 3161 authority's address. By default, the user's standing choice or none. */
  timestamp?: string;
}

export interface SealSubject {
  engagement: string;
  manifest: Root['manifest'];
  /** Puts `journal.jsonl` and its items in the vault's folder. */
  fill(folder: string): Promise<void>;
  withholder?: Withholder;
  /** Cuts the journal, once that is found sound. */
  cut?(folder: string, entries: Entry[]): Promise<Root['withheld']>;
  provenanceOf(image: string): Promise<string | undefined>;
}

export interface SealedVault {
  vault: string;
  engagement: string;
  entries: number;
  items: number;
  chain_head: string;
  /** The SHA-256 of the public key's DER form. */
  signer: string;
  timestamp?: TimestampReport;
  withholding?: Withholding;
}

async function requireSound(folder: string, engagement: string): Promise<Entry[]> {
  const { report, entries } = await verify(
    folderSource(folder),
    {},
    { ...nodePlatform, format: 'journal' },
  );
  if (report.ok) return entries;
  const hint = `\`range-studio evidence verify ${engagement}\` shows where. A signature would vouch for the damage.`;
  throw new StudioError('journal-broken', `Nothing was sealed. ${vaultFailure(report)}`, hint);
}

/** The Sigstore bundle that `cosign sign-blob` writes for a plain key. It recognises none with an added field. */
export function signBundle(root: Buffer, privateKey: KeyObject): string {
  const digest = Buffer.from(sha256(root), 'hex').toString('base64');
  const hint = Buffer.from(keyId(privateKey), 'hex').toString('base64');
  return `${JSON.stringify({
    mediaType: 'application/vnd.dev.sigstore.bundle.v0.3+json',
    verificationMaterial: { publicKey: { hint } },
    messageSignature: {
      messageDigest: { algorithm: 'SHA2_256', digest },
      signature: sign('sha256', root, privateKey).toString('base64'),
    },
  })}\n`;
}

async function writeRoot(
  folder: string,
  subject: SealSubject,
  entries: Entry[],
  { time, withheld }: { time: string; withheld: Root['withheld'] },
  key: KeyObject,
): Promise<Root> {
  const items: Root['items'] = {};
  for (const digest of new Set(entries.flatMap((entry) => Object.values(entry.items)))) {
    items[digest] = (await stat(join(folder, 'items', digest))).size;
  }
  const ranges: Root['ranges'] = [];
  for (const [clone, image] of [...provisionedImages(entries)].sort(([a], [b]) =>
    a < b ? -1 : 1,
  )) {
    const provenance = /^[\w.-]+$/.test(image) ? await subject.provenanceOf(image) : undefined;
    if (subject.withholder?.finder.isAmongDigests(`${clone} ${image} ${provenance ?? ''}`))
      throw cannotWithhold(
        `A value is part of what describes the image of ${clone}.`,
        'Leave that value out.',
      );
    if (provenance) {
      await mkdir(join(folder, 'provenance'), { recursive: true });
      await writeFile(join(folder, provenanceKey(image)), provenance);
    }
    ranges.push({ clone, image, provenance_sha256: provenance ? sha256(provenance) : null });
  }
  const { label, operator, authorization } = subject.manifest;
  const root: Root = {
    schema: 1,
    engagement: subject.engagement,
    manifest: { label, operator, authorization },
    sealed_at: time,
    chain_head: String(entries.at(-1)?.hash),
    entries: entries.length,
    journal_sha256: sha256(await readFile(join(folder, JOURNAL_FILE))),
    items,
    ranges,
    ...(withheld && { withheld }),
  };
  const bytes = Buffer.from(indentedJson({ ...root, sealed_by: operator, tool: {} }));
  await writeFile(join(folder, ROOT_FILE), bytes);
  await writeFile(join(folder, BUNDLE_FILE), signBundle(bytes, key));
  await writeFile(join(folder, KEY_FILE), publicPem(key));
  return root;
}

async function stampRoot(folder: string, authority: string): Promise<void> {
  const digest = sha256(await readFile(join(folder, ROOT_FILE)));
  await writeFile(join(folder, ROOT_TIMESTAMP_FILE), await requestTimestamp(authority, digest));
}

/** What its reviewer would refuse is not handed over. */
async function asReviewed(folder: string): Promise<VaultReport> {
  const anchors = { timestampRoots: await trustedTimestampRoots() };
  const { report } = await verify(folderSource(folder), anchors, {
    ...nodePlatform,
    format: 'vault',
  });
  if (report.ok) return report;
  const hint = 'Check the clock of the machine that recorded it.';
  throw new StudioError('record-not-sealable', `Nothing was sealed. ${vaultFailure(report)}`, hint);
}

async function makeReadOnly(folder: string): Promise<void> {
  const files = (await folderSource(folder).list()).map((key) => join(folder, key));
  for (const file of files) await chmod(file, 0o400);
  for (const parent of new Set(files.map((file) => dirname(file)))) await chmod(parent, 0o500);
}

/** Names have a second's resolution, so a seal straight after another waits for the next. */
async function freeName(
  engagement: string,
  into: string,
  extension: string,
): Promise<{ time: string; name: string }> {
  for (;;) {
    const time = timestamp();
    const name = `${engagement}-${time.replace(/[:-]/g, '')}.vault`;
    if (!(await unlessMissing(stat(join(into, name + extension))))) return { time, name };
    await delay(1000 - (Date.now() % 1000));
  }
}

/** Makes the signed, read-only bundle. It appears whole or not at all. */
export async function sealVault(subject: SealSubject, options: SealOptions): Promise<SealedVault> {
  const { engagement, withholder } = subject;
  const { key, encrypt } = options;
  const into = resolve(options.into);
  const extension = encrypt ? '.tar.gz.age' : options.archive ? '.tar.gz' : '';
  const authority = timestampAuthority(options.timestamp);
  if (withholder?.finder.isIn(JSON.stringify([engagement, Object.values(subject.manifest)])))
    throw cannotWithhold(
      "A value is part of the vault's name, label, operator or authorization.",
      'Leave that value out.',
    );
  await mkdir(into, { recursive: true });
  // What is to be encrypted is never written beside its destination in the clear.
  const partial = await mkdtemp(join(encrypt ? tmpdir() : into, `.${engagement}.partial-`));
  const packed = join(into, `${basename(partial)}${extension}`);
  try {
    await subject.fill(partial);
    const whole = await requireSound(partial, engagement);
    const withheld = await subject.cut?.(partial, whole);
    withholder?.requireAllMet();
    const entries = withheld ? await requireSound(partial, engagement) : whole;
    const { time, name } = await freeName(engagement, into, extension);
    const root = await writeRoot(partial, subject, entries, { time, withheld }, key);
    if (authority) await stampRoot(partial, authority);
    const copy = authority || withholder ? await asReviewed(partial) : undefined;
    const vault = join(into, name + extension);
    if (extension) await packFolder(partial, packed, { root: name, encrypt });
    await rename(packed, vault);
    if (!extension) await makeReadOnly(vault);
    const counts = { entries: root.entries, items: Object.keys(root.items).length };
    const notes = { timestamp: copy?.timestamp, withholding: withholder?.summary(copy?.withheld) };
    return {
      vault,
      engagement,
      ...counts,
      chain_head: root.chain_head,
      signer: keyId(key),
      ...notes,
    };
  } finally {
    for (const path of [partial, packed]) await rm(path, { recursive: true, force: true });
  }
}
