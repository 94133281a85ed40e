import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readdir, readFile, stat } from 'node:fs/promises';
import { request } from 'node:http';
import { createConnection } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { createORPCClient } from '@orpc/client';
import { RPCLink } from '@orpc/client/websocket';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { scratchWith } from '../../core/base/testing/scratch.ts';
import { Uploads } from '../uploads/uploads.ts';
import { startServer } from './server.ts';

async function serve() {
  const dist = await scratchWith({
    'renderer/index.html': 'the studio',
    'renderer/assets/app.js': 'its code',
    'private.js': 'not for the web',
  });
  vi.stubEnv('RANGE_STUDIO_DIST', dist);
  const uploads = new Uploads({ files: 3, bytes: 100 });
  const server = await startServer({ initialPath: '/srv/lab', uploads });
  onTestFinished(() => server.close());
  const { port, search, origin } = new URL(server.url);
  // Always to the server's own socket: only the headers name anything else.
  async function send(path, { body, ...options } = {}) {
    const sent = request({ host: '127.0.0.1', port, path, agent: false, ...options }).end(body);
    const [response] = await once(sent, 'response');
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  }
  const connect = (query, options) => new WebSocket(`ws://127.0.0.1:${port}/api${query}`, options);
  return { server, port, search, origin, send, connect };
}

describe('pages', () => {
  test('are served on loopback, under a strict policy, with a new token each time', async () => {
    const { send, search, origin } = await serve();
    const { body, headers } = await send(`/${search}`);
    expect(body).toBe('the studio');
    expect(headers['content-security-policy']).toContain("default-src 'none'; script-src 'self';");
    expect(origin).toMatch(/^http:\/\/127\.0\.0\.1:/);
    expect((await serve()).search).not.toBe(search);
  });

  test.each([
    [{ host: 'rebound.invalid' }, 403],
    [{ host: 'localhost.rebound.invalid' }, 403],
    [{ origin: 'http://site.invalid' }, 403],
    [{ origin: 'http://127.0.0.1:1' }, 403],
    [{ origin: 'null' }, 403],
    [{ host: 'localhost:9', origin: 'http://localhost:9' }, 200],
  ])('the right token with %j gets %i', async (headers, status) => {
    const { send, search } = await serve();
    expect((await send(`/${search}`, { headers })).status).toBe(status);
  });

  test('no path leaves the built folder', async () => {
    const { send, search } = await serve();
    expect((await send('/assets/app.js')).body).toBe('its code');
    for (const path of [
      '/../private.js',
      '/assets/..%2f..%2fprivate.js',
      '/assets/..\\..\\private.js',
    ]) {
      expect((await send(path + search)).status).toBe(404);
    }
  });

  test('the launch address works once', async () => {
    const { send, search, server } = await serve();
    const launch = `/${new URL(server.launchUrl).search}`;
    expect((await send(launch)).headers.location).toBe(`/${search}`);
    expect((await send(launch)).status).toBe(401);
  });

  test('a port in use is a coded error', async () => {
    const port = Number((await serve()).port);
    await expect(startServer({ port })).rejects.toMatchObject({ code: 'port-unavailable' });
  });
});

describe('the API', () => {
  test('answers its own page', async () => {
    const { connect, search, origin } = await serve();
    const api = createORPCClient(new RPCLink({ websocket: connect(search, { origin }) }));
    expect(await api.shell.start()).toMatchObject({ initialPath: '/srv/lab' });
  });

  test('outlives a message that is no call', async () => {
    const { connect, search } = await serve();
    vi.spyOn(console, 'error').mockImplementation(() => {});
    onTestFinished(() => vi.restoreAllMocks());
    const websocket = connect(search);
    await once(websocket, 'open');
    for (const junk of ['', '{', 'null', '{"i":"x","p":7}', Buffer.of(255)]) websocket.send(junk);
    const api = createORPCClient(new RPCLink({ websocket }));
    expect(await api.shell.start()).toMatchObject({ initialPath: '/srv/lab' });
  });
});

describe('a stranger', () => {
  const PUBLIC = ['/assets/app.js', '/icon.svg'];
  const PRIVATE = [
    '/',
    '/index.html',
    '/upload',
    '/api',
    '/nothing',
    '/assets/../index.html',
    '/assets/%2e%2e/upload',
    '//assets/app.js',
  ];
  const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'DELETE', 'OPTIONS', 'upgrade'];
  const UPGRADE = {
    connection: 'Upgrade',
    upgrade: 'websocket',
    'sec-websocket-version': '13',
    'sec-websocket-key': Buffer.alloc(16).toString('base64'),
  };

  async function expectEvery({ send, search }, paths, query, headers, expected) {
    for (const path of paths) {
      for (const method of METHODS) {
        const how =
          method === 'upgrade' ? { headers: { ...UPGRADE, ...headers } } : { method, headers };
        const answer = await send(path + query, how);
        expect(answer.status, `${method} ${path}`).toBe(expected);
        expect(JSON.stringify(answer)).not.toMatch(new RegExp(`${search.slice(7)}|access-control`));
      }
    }
  }

  test.each(['', '?token=', '?token=wrong', '?launch='])(
    'with the query "%s" gets nothing but the public files',
    async (query) => {
      const served = await serve();
      await expectEvery(served, PRIVATE, query, {}, 401);
      expect((await served.send(`/assets/app.js${query}`, { headers: UPGRADE })).status).toBe(401);
      expect((await served.send(`/assets/app.js${query}`, { method: 'PUT' })).status).toBe(405);
    },
  );

  test.each([
    { origin: 'http://site.invalid' },
    { origin: 'http://127.0.0.1:1' },
    { origin: 'null' },
    { host: 'rebound.invalid' },
    { host: 'rebound.invalid', origin: 'http://rebound.invalid' },
  ])('with %j is refused everywhere, even holding the secrets', async (headers) => {
    const served = await serve();
    const launch = new URL(served.server.launchUrl).search;
    await expectEvery(served, [...PRIVATE, ...PUBLIC], served.search, headers, 403);
    await expectEvery(served, ['/'], launch, headers, 403);
    expect((await served.send(`/${launch}`)).status).toBe(303);
  });

  test('learns no path from a name too long for the disk', async () => {
    const { send } = await serve();
    expect((await send(`/assets/${'a'.repeat(300)}.js`)).status).toBe(404);
  });

  test('cannot hold a connection with a body that never ends', async () => {
    const { port } = await serve();
    const socket = createConnection(Number(port), '127.0.0.1');
    socket.write('PUT /upload HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999\r\n\r\nabc');
    expect(await text(socket)).toMatch(/^HTTP\/1.1 401.*Connection: close/s);
  });
});

describe('an upload', () => {
  async function begin() {
    const { send, search, server } = await serve();
    const { id, folder } = JSON.parse((await send(`/upload${search}`, { method: 'POST' })).body);
    async function putListed(listing, body) {
      const query = new URLSearchParams([['id', id], ...listing.map((entry) => ['file', entry])]);
      return JSON.parse((await send(`/upload${search}&${query}`, { method: 'PUT', body })).body)
        .code;
    }
    const put = (path, body = '') => putListed([`${body.length}:${path}`], body);
    return { server, folder, put, putListed };
  }

  test('is stored, never overwritten, and removed with the server', async () => {
    const { server, folder, put } = await begin();
    expect(await put('läb 1/a&b.yaml', 'first')).toBeUndefined();
    expect(await put('läb 1/a&b.yaml', 'second')).toBe('invalid-upload-path');
    expect(await readFile(join(folder, 'läb 1/a&b.yaml'), 'utf8')).toBe('first');
    await server.close();
    expect(existsSync(folder)).toBe(false);
  });

  test('cuts a batch into its files, and notices one that ends early', async () => {
    const { folder, putListed } = await begin();
    expect(await putListed(['2:a', '3:b:c'], 'aabbb')).toBeUndefined();
    expect(await readFile(join(folder, 'b:c'), 'utf8')).toBe('bbb');
    expect(await putListed(['9:short'], 'abc')).toBe('upload-failed');
  });

  test('makes scripts executable, and nothing else', async () => {
    const { folder, put } = await begin();
    await put('run.sh', '#!/bin/sh');
    await put('notes', '# not a script');
    const mayRun = async (name) => Boolean((await stat(join(folder, name))).mode & 0o100);
    expect([await mayRun('run.sh'), await mayRun('notes')]).toEqual([true, false]);
  });

  test('takes only plain relative paths', async () => {
    const { folder, put } = await begin();
    for (const path of [
      '',
      '../out',
      'a/../../out',
      '/out',
      'a\\..\\out',
      'a\0',
      'a/'.repeat(600),
    ]) {
      expect(await put(path)).toBe('invalid-upload-path');
    }
    expect(await readdir(folder)).toEqual([]);
  });

  test.each([
    ['bytes', [60, 40, 1]],
    ['files', [0, 0, 0, 0]],
  ])('is limited in %s', async (_, sizes) => {
    const { put } = await begin();
    const codes = [];
    for (const size of sizes) codes.push(await put(`file-${codes.length}`, 'x'.repeat(size)));
    expect(codes).toEqual([...sizes.slice(1).fill(undefined), 'upload-too-large']);
  });
});
