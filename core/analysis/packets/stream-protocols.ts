/** Describes what TCP carries. Which protocol that is, `stream-classifier.ts` has decided. */
import { dns } from './datagram-protocols.ts';
import { BIT, type FieldName } from './fields.ts';
import type { Frame, Tree } from './frame.ts';

export const HTTP_HEAD_BYTES = 8192;
export const HTTP_START = /^(?:([A-Z]{3,10}) (\S+) HTTP\/1\.\d|HTTP\/1\.\d (\d{3})[^\r\n]*)\r?\n/;

const HTTP_HEADERS = new Map<string, FieldName>([
  ['host', 'http.host'],
  ['user-agent', 'http.user_agent'],
  ['server', 'http.server'],
  ['content-type', 'http.content_type'],
  ['authorization', 'http.authorization'],
  ['cookie', 'http.cookie'],
  ['location', 'http.location'],
]);
const TLS_RECORDS: Record<number, string> = {
  20: 'Change cipher spec',
  21: 'Alert',
  22: 'Handshake',
  23: 'Application data',
};
const TLS_HELLOS: Record<number, string> = { 1: 'Client hello', 2: 'Server hello' };
const MOST_TLS_RECORDS = 16;
const PGSQL_MESSAGES: Record<string, string> = {
  R: 'Authentication',
  p: 'Password',
  T: 'Rows',
  E: 'Error',
  X: 'Terminate',
  Z: 'Ready',
  C: 'Complete',
};
const PGSQL_REQUESTS: Record<number, string> = {
  196608: 'Startup',
  80877103: 'SSL request',
  80877104: 'GSS request',
};

/** `earlierHead` is the start of a message that this segment ends. */
function http(frame: Frame, tree: Tree, at: number, earlierHead?: string): void {
  frame.enter(BIT.http, at);
  const head = earlierHead ?? frame.text(at, HTTP_HEAD_BYTES);
  const [line, method, target = '', status] = HTTP_START.exec(head) ?? [];
  tree.say(line?.trim() ?? 'Continuation');
  if (!line) return;
  const add = (name: FieldName, value: string | number, offset: number, size: number): void =>
    tree.add(name, value, at + offset, earlierHead ? 0 : size);
  add(method ? 'http.request' : 'http.response', 1, 0, line.length);
  if (method) {
    add('http.request.method', method, 0, method.length);
    add('http.request.uri', target, method.length + 1, target.length);
  } else add('http.response.code', Number(status), 9, 3);
  for (const header of (head.split(/\r?\n\r?\n/)[0] ?? '').matchAll(/^([\w-]+):(.*)/gm)) {
    const name = HTTP_HEADERS.get(header[1]?.toLowerCase() ?? '');
    if (name) add(name, header[2]?.trim() ?? '', header.index, header[0].length);
  }
}

function serverName(frame: Frame, tree: Tree, hello: number): void {
  let at = hello + 38;
  at += 1 + frame.u8(at);
  at += 2 + frame.u16(at);
  at += 1 + frame.u8(at);
  const end = Math.min(frame.end, at + 2 + (at + 2 <= frame.end ? frame.u16(at) : 0));
  for (at += 2; at + 9 <= end; at += 4 + frame.u16(at + 2)) {
    if (frame.u16(at) !== 0) continue;
    const name = frame.text(at + 9, frame.u16(at + 7));
    tree.add('tls.handshake.extensions_server_name', name, at + 9, name.length);
    tree.say(`${tree.info} for ${name}`);
    return;
  }
}

export function startsTlsRecord(frame: Frame, at: number): boolean {
  return (
    at + 5 <= frame.end &&
    frame.u8(at) >> 2 === 5 &&
    frame.u8(at + 1) === 3 &&
    frame.u8(at + 2) <= 4
  );
}

function tls(frame: Frame, tree: Tree, start: number): void {
  frame.enter(BIT.tls, start);
  const words = new Set<string>();
  tree.say('Continuation');
  for (
    let at = start, count = 0;
    startsTlsRecord(frame, at) && count < MOST_TLS_RECORDS;
    count += 1
  ) {
    const type = tree.number('tls.record.content_type', at, 1, TLS_RECORDS);
    // An encrypted handshake can start with any byte, but will hardly have a version in place too.
    const isHello = type === 22 && at + 11 <= frame.end && frame.u8(at + 9) === 3;
    words.add((isHello && TLS_HELLOS[frame.u8(at + 5)]) || (TLS_RECORDS[type] ?? ''));
    tree.say([...words].join(', '));
    if (isHello && frame.u8(at + 5) === 1) serverName(frame, tree, at + 5);
    at += 5 + frame.u16(at + 3);
  }
}

function ssh(frame: Frame, tree: Tree, at: number): void {
  frame.enter(BIT.ssh, at);
  const [banner] = /^SSH-[^\r\n]*/.exec(frame.text(at, 255)) ?? [];
  if (banner) tree.add('ssh.protocol', banner, at, banner.length);
  tree.say(banner ?? tree.info);
}

function pgsql(frame: Frame, tree: Tree, at: number): void {
  frame.enter(BIT.pgsql, at);
  if (at + 5 > frame.end) return;
  const type = frame.text(at, 1);
  const words = type === '\0' ? PGSQL_REQUESTS[frame.u32(at + 4)] : PGSQL_MESSAGES[type];
  if (words) tree.say(`${frame.srcPort} → ${frame.dstPort} ${words}`);
  if (type !== 'Q') return;
  const query = frame.text(at + 5, Math.max(0, frame.u32(at + 1) - 5));
  tree.add('pgsql.query', query, at + 5, query.length);
  tree.say(`Query ${query}`);
}

export function describeStream(
  frame: Frame,
  tree: Tree,
  protocols: number,
  earlierHead?: string,
): void {
  const at = frame.payload;
  if (protocols & BIT.http) http(frame, tree, at, earlierHead);
  else if (protocols & BIT.tls) tls(frame, tree, at);
  else if (protocols & BIT.ssh) ssh(frame, tree, at);
  else if (protocols & BIT.pgsql) pgsql(frame, tree, at);
  else if (protocols & BIT.dns) dns(frame, at + 2);
  else {
    const [line] = HTTP_START.exec(frame.text(at, HTTP_HEAD_BYTES)) ?? [];
    if (line) tree.say(`${line.trim()} (continues)`);
  }
}
