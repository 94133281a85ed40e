import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished, vi } from 'vitest';

/** Configures a judge on loopback until the test ends. `reply` gives its text, a status, or a 429's headers. */
export async function judgeServer(
  reply: (submission: string) => string | number | Record<string, string> | undefined,
  finish_reason = 'stop',
) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    requests.push({ url: request.url, headers: request.headers, ...body });
    const content = reply(body.messages.at(-1).content);
    if (typeof content === 'number') response.writeHead(content).end();
    if (typeof content === 'object') response.writeHead(429, content).end();
    if (typeof content === 'string') {
      response.end(
        JSON.stringify({ choices: [{ message: { role: 'assistant', content }, finish_reason }] }),
      );
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  vi.stubEnv('RANGE_STUDIO_JUDGE_URL', `http://127.0.0.1:${server.address().port}/v1/`);
  vi.stubEnv('RANGE_STUDIO_JUDGE_MODEL', 'grader');
  onTestFinished(() => {
    vi.unstubAllEnvs();
    server.close().closeAllConnections();
  });
  return requests;
}
