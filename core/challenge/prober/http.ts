/** A probe as bytes, and what its answer means. The answer is a guest's, so it may be anything. */
import { sha256 } from '../../base/sha256.ts';
import type { ProbeLine } from '../../format/streams/challenge.ts';

export interface ProbeTarget {
  goal: string;
  host: string;
  /** Omitted: the host's first network. */
  segment: string | undefined;
  port: number;
  /** For `tamper`: the page to fetch, and the value to look for in it. */
  page?: { path: string; value: string };
}

export function probeRequest({ port, page }: ProbeTarget, ip: string, nonce: string): Buffer {
  const path = Buffer.from(page?.path.split('#')[0] ?? '/probe')
    .toString('latin1')
    .replace(/[^!-~]/g, (byte) => `%${Buffer.from(byte, 'latin1').toString('hex').toUpperCase()}`);
  const lines = [
    `GET ${path}${path.includes('?') ? '&' : '?'}nonce=${nonce} HTTP/1.1`,
    `Host: ${ip}:${port}`,
    'Connection: close',
  ];
  return Buffer.from(`${lines.join('\r\n')}\r\n\r\n`);
}

function joinChunks(body: string): string {
  const sizeLine = /([0-9a-f]{1,8})[^\n]*\n/iy;
  let joined = '';
  for (let line = sizeLine.exec(body); line; line = sizeLine.exec(body)) {
    const end = sizeLine.lastIndex + Number.parseInt(line[1] ?? '', 16);
    joined += body.slice(sizeLine.lastIndex, end);
    sizeLine.lastIndex = end + (body[end] === '\r' ? 2 : 1);
  }
  return joined;
}

export function readAnswer(
  { page }: ProbeTarget,
  nonce: string,
  answer: Buffer,
): Pick<ProbeLine, 'status' | 'http' | 'found'> {
  const text = answer.toString('latin1');
  const code = /^HTTP\/\d\.\d (\d{3})/.exec(text)?.[1];
  const blankLine = /\r?\n\r?\n/.exec(text);
  if (!code || !blankLine) return { status: 'mumble', ...(page && { found: false }) };
  const isChunked = /^transfer-encoding: *chunked/im.test(text.slice(0, blankLine.index));
  const sent = text.slice(blankLine.index + blankLine[0].length);
  const body = isChunked ? joinChunks(sent) : sent;
  // A page is not expected to know of nonces.
  const isOk = code === '200' && (page !== undefined || body.includes(sha256(Buffer.from(nonce))));
  return {
    status: isOk ? 'ok' : 'mumble',
    http: Number(code),
    ...(page && { found: body.includes(page.value) }),
  };
}
