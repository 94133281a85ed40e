/** A timestamp authority that is `openssl ts`, with a root and an intermediate of its own, on loopback. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';

const CONFIG = `[req]
distinguished_name = name
[name]
[ca]
basicConstraints = critical, CA:true
keyUsage = critical, keyCertSign
[stamping]
extendedKeyUsage = critical, timeStamping
[serving]
extendedKeyUsage = serverAuth
[tsa]
default_tsa = authority
[authority]
serial = serial
signer_cert = signer.pem
signer_key = signer.key
certs = middle.pem
signer_digest = sha256
default_policy = 1.2.3.4
digests = sha256
ess_cert_id_alg = sha256
`;
const KEYS = { ec: ['ec', '-pkeyopt', 'ec_paramgen_curve:P-256'], rsa: ['rsa:2048'] };

/** A time in `since` or `at` needs `faketime`. */
export function makeAuthority(folder: string, { key = 'ec', since = '' } = {}) {
  mkdirSync(folder, { recursive: true });
  const path = (name: string) => join(folder, name);
  const openssl = (args: string[], at = '') => {
    const [program = '', ...rest] = [...(at ? ['faketime', at] : []), 'openssl', ...args];
    return execFileSync(program, rest, {
      cwd: folder,
      stdio: 'pipe',
      env: { ...process.env, TZ: 'UTC' },
    });
  };
  writeFileSync(path('openssl.cnf'), CONFIG);
  writeFileSync(path('serial'), '01\n');
  for (const [name, issuer, usage] of [
    ['root', '', 'ca'],
    ['middle', 'root', 'ca'],
    ['signer', 'middle', 'stamping'],
    ['server', 'middle', 'serving'],
  ]) {
    const made = `req -x509 -config openssl.cnf -noenc -days 20000 -extensions ${usage} -keyout ${name}.key -out ${name}.pem`;
    const by = issuer ? ['-CA', `${issuer}.pem`, '-CAkey', `${issuer}.key`] : [];
    openssl(
      [
        ...made.split(' '),
        '-subj',
        `/CN=Test ${name}`,
        '-newkey',
        ...KEYS[name === 'signer' ? key : 'ec'],
        ...by,
      ],
      since,
    );
  }

  function answer(query: Uint8Array, at = ''): Buffer {
    writeFileSync(path('query.tsq'), query);
    return openssl('ts -reply -config openssl.cnf -queryfile query.tsq'.split(' '), at);
  }
  const stamp = (digest: string, at = '') =>
    answer(openssl(['ts', '-query', '-digest', digest, '-sha256', '-cert']), at);

  /** `reply` may stand in for the authority's own answer. */
  async function serve(reply: (query: Buffer) => Uint8Array = answer) {
    const queries: Buffer[] = [];
    const server = createServer(async (request, response) => {
      const query = await buffer(request);
      queries.push(query);
      response.end(reply(query));
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const close = () => new Promise((done) => server.close(done).closeAllConnections());
    return { url: `http://127.0.0.1:${server.address().port}/`, queries, close };
  }

  return {
    rootFile: path('root.pem'),
    root: readFileSync(path('root.pem'), 'utf8'),
    path,
    openssl,
    answer,
    stamp,
    serve,
  };
}
