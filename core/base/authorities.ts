/**
 * Whom our TLS clients trust: Node's own list, the system's, and the certificates in a folder of the
 * user's. The desktop app ignores Node's variables for this, and may be started with no environment.
 */

import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import tls from 'node:tls';
import { certificatesIn, PEM } from './certificates.ts';
import { errnoOf, messageOf } from './errors.ts';
import { listFolder } from './files.ts';
import { authoritiesFolder } from './state-paths.ts';

const CERTIFICATE_FILE = /\.(pem|crt|cer|der)$/i;

const { createSecureContext } = tls;
let builtIn: string[] | undefined;
let applied: string | undefined;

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
  const own = (
    await Promise.all(names.map((name) => certificatesIn(join(folder, name), 'invalid-setting')))
  ).flat();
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
