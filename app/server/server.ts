/**
 * Serves the studio to a browser on this machine: its pages, the API, and uploads of dropped files.
 * `guard.ts` decides which requests are let in.
 */

import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { RPCHandler } from '@orpc/server/ws';
import { WebSocketServer } from 'ws';
import { errnoOf, StudioError, toFailure } from '../../core/base/errors.ts';
import { router } from '../api/router.ts';
import { Uploads } from '../uploads/uploads.ts';
import { checkedUrl, checkToken, isSameSecret } from './guard.ts';
import { readPage, SECURITY_HEADERS } from './pages.ts';

const LARGEST_MESSAGE_BYTES = 32 * 2 ** 20;
const HEADERS_TIMEOUT_MS = 60_000;
const STATUS_OF_CODE: Record<string, number> = {
  'host-refused': 403,
  'origin-refused': 403,
  'token-refused': 401,
  'not-found': 404,
  'method-refused': 405,
  'upload-too-large': 413,
  'internal-error': 500,
};

export interface StudioServer {
  url: string;
  /** Leads to `url`, once: safe on a command line, which other users can read. */
  launchUrl: string;
  close(): Promise<void>;
}

const newSecret = (): string => randomBytes(24).toString('base64url');

function sendJson(response: ServerResponse, status: number, value: object): void {
  response.writeHead(status, { ...SECURITY_HEADERS, 'Content-Type': 'application/json' });
  response.end(JSON.stringify(value));
}

async function upload(uploads: Uploads, request: IncomingMessage, url: URL): Promise<object> {
  if (request.method === 'POST') return uploads.begin();
  const id = url.searchParams.get('id') ?? '';
  if (request.method === 'DELETE') await uploads.discard(id);
  else {
    // Destroying the request at a refusal would also lose the answer that explains it.
    const content = request.iterator({ destroyOnReturn: false });
    await uploads
      .store(id, url.searchParams.getAll('file'), content)
      .finally(() => content.return?.());
    request.resume();
  }
  return {};
}

async function listen(server: Server, port: number): Promise<number> {
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
    return (server.address() as AddressInfo).port;
  } catch (cause) {
    const reason = errnoOf(cause) === 'EADDRINUSE' ? 'is in use' : 'may not be used';
    const hint = 'Choose another with `--port`, or leave that out to get a free one.';
    throw new StudioError('port-unavailable', `Port ${port} ${reason}.`, hint, { cause });
  }
}

/** Serves the studio and its API on loopback, to whoever holds the token. */
export async function startServer(
  options: { port?: number; initialPath?: string; uploads?: Uploads } = {},
): Promise<StudioServer> {
  const { port = 0, initialPath, uploads = new Uploads() } = options;
  const token = newSecret();
  const launchCode = newSecret();
  let launched = false;

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = checkedUrl(request);
    if (!launched && isSameSecret(url.searchParams.get('launch'), launchCode)) {
      launched = true;
      response.writeHead(303, { Location: `/?token=${token}` }).end();
      return;
    }
    // Scripts, styles and fonts are the same for everyone, and are fetched without the token.
    if (!/^\/(assets\/|icon\.svg$)/.test(url.pathname)) checkToken(url, token);
    if (url.pathname === '/upload' && ['POST', 'PUT', 'DELETE'].includes(request.method ?? '')) {
      return sendJson(response, 200, await upload(uploads, request, url));
    }
    if (request.method !== 'GET' && request.method !== 'HEAD')
      throw new StudioError('method-refused', 'A page can only be read.', 'Use GET.');
    const page = await readPage(url.pathname);
    if (!page) throw new StudioError('not-found', 'There is no such page.', 'Reload the studio.');
    response.writeHead(200, page.headers).end(page.body);
  }

  // A large upload through a tunnel may take any time. Node would then wait for headers forever too.
  const timeouts = { requestTimeout: 0, headersTimeout: HEADERS_TIMEOUT_MS };
  const server = createServer(timeouts, (request, response) => {
    answer(request, response).catch((error: unknown) => {
      const failure = toFailure(error);
      // A stranger's body is not read to its end, which may never come.
      if (failure.code.endsWith('-refused')) response.setHeader('Connection', 'close');
      else request.resume();
      sendJson(response, STATUS_OF_CODE[failure.code] ?? 400, failure);
    });
  });

  const rpc = new RPCHandler(router);
  const sockets = new WebSocketServer({ noServer: true, maxPayload: LARGEST_MESSAGE_BYTES });
  server.on('upgrade', (request, socket, head) => {
    socket.on('error', () => socket.destroy());
    try {
      checkToken(checkedUrl(request), token);
    } catch (error) {
      const status = STATUS_OF_CODE[toFailure(error).code] ?? 400;
      socket.end(`HTTP/1.1 ${status} Refused\r\nConnection: close\r\n\r\n`, () => socket.destroy());
      return;
    }
    sockets.handleUpgrade(request, socket, head, (client) => {
      client.on('error', () => client.terminate());
      void rpc.upgrade(client, { context: { host: { shell: 'browser', initialPath } } });
    });
  });

  const origin = `http://127.0.0.1:${await listen(server, port)}`;
  return {
    url: `${origin}/?token=${token}`,
    launchUrl: `${origin}/?launch=${launchCode}`,
    async close(): Promise<void> {
      for (const client of sockets.clients) client.terminate();
      server.close();
      server.closeAllConnections();
      await uploads.discardAll();
    },
  };
}
