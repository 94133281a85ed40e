import { X509Certificate } from 'node:crypto';
import type { ErrorCode } from './error-codes.ts';
import { StudioError } from './errors.ts';
import { readAtMost } from './files.ts';
import { decodeUnicode } from './unicode.ts';

export const PEM = /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g;
const MAX_FILE_BYTES = 4 * 2 ** 20;

/** Each as PEM. Authorities publish theirs as PEM or DER, under any file ending. */
export async function certificatesIn(file: string, code: ErrorCode): Promise<string[]> {
  try {
    const bytes = (await readAtMost(file, MAX_FILE_BYTES)) ?? Buffer.alloc(0);
    const found = decodeUnicode(bytes).replace(/\r\n?/g, '\n').match(PEM) ?? [bytes];
    return found.map((each) => new X509Certificate(each).toString());
  } catch (cause) {
    throw new StudioError(
      code,
      `${file} cannot be read as certificates, in PEM or DER and of at most 4 MiB.`,
      "Get the authority's root certificate from the authority itself, and save it there.",
      { cause },
    );
  }
}
