import { stat } from 'node:fs/promises';
import { StudioError } from '../../../../base/errors.ts';
import { readEnd, unlessMissing } from '../../../../base/files.ts';

const MAX_FILE_BYTES = 256 * 2 ** 30;
const MAX_DISK_BYTES = 2 * 2 ** 40;

const MAGIC = 0x514649fb;
const HEADER_BYTES = 104;
const FIELD = { version: 4, backingFile: 8, size: 24, encryption: 32, incompatible: 72 };
const FEATURE = { corrupt: 2n, externalData: 4n };

export function corruptImage(file: string, reason: string, log_tail?: string): StudioError {
  return new StudioError(
    'image-corrupt',
    `${file} is damaged: ${reason}.`,
    'Download or copy it again, and compare its checksum.',
    { details: { log_tail } },
  );
}

async function readHeader(file: string): Promise<{ header: Buffer; bytes: number }> {
  const stats = await unlessMissing(stat(file));
  if (!stats?.isFile()) {
    const message = `${file} ${stats ? 'is not a file' : 'does not exist'}.`;
    throw new StudioError('file-not-found', message, 'Give the path of a qcow2 disk image.');
  }
  return { header: await readEnd(file, 'first', HEADER_BYTES), bytes: stats.size };
}

/** Refuses, before any program opens it, a file that is not a whole qcow2 disk in itself. Returns its size. */
export async function checkQcow2(file: string): Promise<number> {
  const { header, bytes } = await readHeader(file);
  const convert = 'Make a plain copy with `qemu-img convert -O qcow2 OLD NEW`, and import that.';
  if (header.length < 4 || header.readUInt32BE(0) !== MAGIC) {
    throw new StudioError('image-not-qcow2', `${file} is not a qcow2 disk image.`, convert);
  }
  if (header.length < HEADER_BYTES) throw corruptImage(file, 'it ends within its header');
  const version = header.readUInt32BE(FIELD.version);
  if (version !== 2 && version !== 3) {
    throw new StudioError('image-not-qcow2', `${file} is version ${version} of qcow.`, convert);
  }
  const features = version === 3 ? header.readBigUInt64BE(FIELD.incompatible) : 0n;
  const hasBacking = header.readBigUInt64BE(FIELD.backingFile) !== 0n;
  if (hasBacking || features & FEATURE.externalData) {
    const message = `${file} names ${hasBacking ? 'a backing file' : 'an external data file'}, and an imported image may name no other file.`;
    throw new StudioError('image-names-other-file', message, `If you trust it: ${convert}`);
  }
  if (header.readUInt32BE(FIELD.encryption) !== 0) {
    throw new StudioError('image-encrypted', `${file} is encrypted.`, 'Import a decrypted copy.');
  }
  if (features & FEATURE.corrupt) throw corruptImage(file, 'QEMU has marked it as corrupt');
  const size = Number(header.readBigUInt64BE(FIELD.size));
  if (size === 0) throw corruptImage(file, 'its disk has no size');
  if (bytes > MAX_FILE_BYTES || size > MAX_DISK_BYTES) {
    const message = `${file} is too large: a file may take 256 GiB, and hold a disk of 2 TiB.`;
    throw new StudioError('image-too-large', message, 'Shrink it, and import the result.');
  }
  return size;
}
