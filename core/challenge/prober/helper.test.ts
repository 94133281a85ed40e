import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { perlScript } from '../../runtime/docker/helpers/helper-script.ts';

/** Has the prober's script ask a loopback server, which never closes the connection. */
async function probe(answer: string, { seconds = 60, afterMs = 0 } = {}) {
  const server = createServer((socket) => {
    socket.on('error', () => {}).resume();
    setTimeout(() => socket.write(answer), afterMs);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const [perl, ...args] = await perlScript('prober', String(seconds), '10000');
  const helper = spawn(perl, args);
  helper.stdin.end(`id 127.0.0.1 ${server.address().port} 0a\n`);
  const lines = (await text(helper.stdout)).trim().split('\n');
  server.close();
  const [, , milliseconds, ...error] = lines.at(-1).split(' ');
  const hex = lines.slice(1, -1).map((line) => line.slice('data id '.length));
  const read = Buffer.from(hex.join(''), 'hex').toString();
  return { read, milliseconds: Number(milliseconds), error: error.join(' ') };
}

test.each([
  'HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi',
  'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n',
])('an answer is whole where HTTP says that it is: %j', async (answer) => {
  expect(await probe(answer)).toMatchObject({ read: answer, error: '' });
});

test('a slow answer is timed, and a long one is cut', async () => {
  const { read, milliseconds, error } = await probe('x'.repeat(50_000), { afterMs: 1000 });
  expect([read.length, error]).toEqual([10_000, '']);
  expect(milliseconds).toBeGreaterThan(100);
});

test.each(['', 'HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhi'])(
  'a service that hangs after %j times out',
  async (answer) => {
    expect((await probe(answer, { seconds: 0.2 })).error).toBe('timed out');
  },
);
