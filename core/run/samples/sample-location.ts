/** Where the record of an Inspect sample goes: `<log stem>.evidence/<sample>_<epoch>_<attempt>`. */
import { existsSync } from 'node:fs';
import { join, parse, posix, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { StudioError } from '../../base/errors.ts';
import { setting } from '../../base/settings.ts';
import { sha256 } from '../../base/sha256.ts';
import { recordsBase } from '../../runtime/recording/record-store.ts';
import { isS3 } from '../../storage/s3/address.ts';
import { s3Source } from '../../storage/s3/s3-source.ts';

const MAX_NAME = 200;

export function sampleName(id: string): string {
  const safe = id.replace(/[^\w.-]/gu, '-').slice(0, MAX_NAME);
  return safe === id && id !== '' ? id : `${safe || 'sample'}-${sha256(id).slice(0, 8)}`;
}

/** An absolute path, unless it is on a server. */
export function logLocation(log: string): string {
  if (log.startsWith('file://')) return fileURLToPath(log);
  return /^\w+:\/\//.test(log) ? log : resolve(log);
}

export function evidenceFolder(log: string): string {
  const name = `${parse(log).name}.evidence`;
  const base = setting('EVIDENCE_SINK') && recordsBase();
  if (base) return isS3(base) ? `${base}/${name}` : join(base, name);
  if (isS3(log)) return `${posix.dirname(log)}/${name}`;
  if (!/^(?!file:)\w+:\/\//.test(log)) {
    const { dir, name: stem } = parse(logLocation(log));
    return resolve(dir, `${stem}.evidence`);
  }
  throw new StudioError(
    'unsupported-log-location',
    `Evidence cannot be written beside ${log}.`,
    'Log to a folder or to S3, or set RANGE_STUDIO_EVIDENCE_SINK.',
  );
}

async function isTaken(location: string): Promise<boolean> {
  if (!isS3(location)) return existsSync(location);
  return (await (await s3Source(location)).list()).length > 0;
}

/** A retry takes the next attempt's number, so it never writes into an earlier one's record. */
export async function sampleLocation(
  log: string,
  sample: string,
  epoch: number,
  first = 1,
): Promise<string> {
  const folder = evidenceFolder(log);
  for (let attempt = first; ; attempt++) {
    const name = `${sampleName(sample)}_${epoch}_${attempt}`;
    const location = isS3(folder) ? `${folder}/${name}` : join(folder, name);
    if (!(await isTaken(location))) return location;
  }
}
