/**
 * Whom our TLS clients trust: Node's own list, the system's, and the certificates in a folder of the
 * user's. The desktop app ignores Node's variables for this, and may be started with no environment.
 */
import { X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import tls from 'node:tls';
import { errnoOf, messageOf, StudioError } from './errors.ts';
import { listFolder, readAtMost } from './files.ts';
import { authoritiesFolder } from './state-paths.ts';
import { decodeUnicode } from './unicode.ts';

const CERTIFICATE_FILE = /\.(pem|crt|cer|der)$/i;
const PEM = /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g;
const MAX_FILE_BYTES = 4 * 2 ** 20;

const { createSecureContext } = tls;
let builtIn: string[] | undefined;
let applied: string | undefined;

async function certificatesIn(file: string): Promise<string[]> {
  try {
    const bytes = (await readAtMost(file, MAX_FILE_BYTES)) ?? Buffer.alloc(0);
    const found = decodeUnicode(bytes).match(PEM) ?? [bytes];
    return found.map((each) => new X509Certificate(each).toString());
  } catch (cause) {
    throw new StudioError(
      'invalid-setting',
      `${file} cannot be read as certificates, in PEM or DER and of at most 4 MiB.`,
      "Save the authority's certificate there again, or remove the file.",
      { cause },
    );
  }
}

/** Node before 22.15 knows neither the system's list nor what it was told to add. */
async function nodesAndSystems(): Promise<string[]> {
  if (typeof tls.getCACertificates === 'function')
    return [...tls.getCACertificates('default'), ...tls.getCACertificates('system')];
  const extra = await readFile(process.env.NODE_EXTRA_CA_CERTS ?? '', 'utf8').catch(() => '');
  return [...tls.rootCertificates, ...(extra.match(PEM) ?? [])];
}

/** Call it before connecting. The folder is read each time, so a new file needs no restart. */
export async function trustAuthorities(): Promise<void> {
  const folder = authoritiesFolder();
  const names = (await listFolder(folder)).filter((name) => CERTIFICATE_FILE.test(name));
  const own = (await Promise.all(names.map((name) => certificatesIn(join(folder, name))))).flat();
  builtIn ??= await nodesAndSystems();
  if (applied === own.join()) return;
  const ca = [...new Set([...builtIn, ...own])];
  if (typeof tls.setDefaultCACertificates === 'function') tls.setDefaultCACertificates(ca);
  else if (own.length === 0) tls.createSecureContext = createSecureContext;
  else tls.createSecureContext = (given) => createSecureContext({ ...given, ca: given?.ca ?? ca });
  applied = own.join();
}

/** What to do about a failure that is a server's certificate being refused. Undefined for any other. */
export function untrustedHint(error: unknown): string | undefined {
  if (!/CERT|SIGNATURE/.test(errnoOf(error) ?? '')) return undefined;
  return `If its certificate is from a private authority, put that authority's certificate in ${authoritiesFolder()}, as a .pem file.`;
}

/** Node's message, less its advice about flags, which no user of ours can pass. */
export function certificateComplaint(error: unknown): string {
  return messageOf(error).replace(/; if the root CA.*/s, '');
}
