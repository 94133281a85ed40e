/** Opens a zip, tar, tar.gz or encrypted tar.gz, by the rules and limits of the studio. */
import { Decrypter } from 'age-encryption';
import { messageOf, StudioError } from '../../core/base/errors.ts';
import { kindOf } from '../../core/storage/archive/marks.ts';
import {
  type Allowance,
  damagedArchive,
  expandsTooFar,
  repeatsName,
  safeParts,
  tooManyFiles,
} from '../../core/storage/archive/rules.ts';
import { type Bytes, readInBlocks, streamOf } from './bytes.ts';
import { Folder, headOf } from './folder.ts';
import { spool } from './spool.ts';
import { type Member, tarMembers } from './tar.ts';
import { zipMembers } from './zip.ts';

export interface Unpacking {
  allowance: Allowance;
  /** The text of an age identity file, or a passphrase. */
  secret?: string;
  onUnpacked(bytes: number): void;
}

async function decrypted(archive: Bytes, path: string, secret = ''): Promise<ReadableStream> {
  const hint = 'Type its age identity or its passphrase in the field for that.';
  if (!secret) throw new StudioError('archive-encrypted', `${path} is encrypted.`, hint);
  try {
    const age = new Decrypter();
    const identities = secret.match(/AGE-SECRET-KEY-[A-Z0-9-]+/g);
    for (const identity of identities ?? []) age.addIdentity(identity);
    if (!identities) age.addPassphrase(secret);
    return await age.decrypt(streamOf(archive));
  } catch (error) {
    throw new StudioError(
      'archive-encrypted',
      `${path} could not be decrypted: ${messageOf(error)}.`,
      hint,
    );
  }
}

async function membersOf(
  archive: Bytes,
  path: string,
  secret: string | undefined,
  count: (size: number) => void,
): Promise<AsyncIterable<Member>> {
  const kind = kindOf(await headOf(archive));
  if (kind === 'zip') return zipMembers(readInBlocks(archive), path);
  if (kind !== 'gzip' && kind !== 'age') return tarMembers(readInBlocks(archive));
  const packed = kind === 'age' ? await decrypted(archive, path, secret) : streamOf(archive);
  // Headers and padding can be a bomb too, so the whole stream is counted.
  const tar = await spool(packed.pipeThrough(new DecompressionStream('gzip')), count);
  return tarMembers(readInBlocks(tar));
}

export async function unpack(archive: Bytes, path: string, unpacking: Unpacking): Promise<Folder> {
  const { allowance } = unpacking;
  const folder = new Folder();
  let [bytes, streamed] = [0, 0];
  const count = (size: number): void => {
    unpacking.onUnpacked(size - streamed);
    streamed = size;
    if (size > allowance.bytes) throw expandsTooFar(path);
  };
  try {
    for await (const member of await membersOf(archive, path, unpacking.secret, count)) {
      bytes += member.size;
      if (bytes > allowance.bytes) throw expandsTooFar(path);
      if (--allowance.files < 0) throw tooManyFiles(path);
      const parts = safeParts(path, member);
      if (member.type === 'file' && !(parts[0] && folder.put(parts, member.content)))
        throw repeatsName(path);
    }
    return folder;
  } catch (error) {
    throw error instanceof StudioError ? error : damagedArchive(path, error);
  } finally {
    allowance.bytes -= Math.max(bytes, streamed);
  }
}
