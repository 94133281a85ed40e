import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shippedPath } from '../../../base/installation.ts';
import { makeScratch } from '../../../base/scratch.ts';
import { folderSink } from '../../../storage/folder/folder-sink.ts';
import { at, hostWriter } from '../../../storage/record/testing/memory-record.ts';
import type { ByteFile } from '../../byte-file.ts';
import { loadRecording } from '../load-recording.ts';
import type { Recording } from '../recording.ts';
import { ethernet, httpExchange, pcap, tcp } from './traffic.ts';

export const corpus = (...path: string[]) => shippedPath('../shared/corpus', ...path);
export const hasCorpus = existsSync(corpus());
export const START = 1_792_054_800;

let scratch: string | undefined;
let files = 0;
const loaded: Recording[] = [];
const MOST_LOADED = 2;

/** A path that nothing is at yet. */
export function freshPath(name = 'file'): string {
  scratch ??= makeScratch();
  return join(scratch, `${++files}-${name}`);
}

export function saved(content: Buffer | string, name?: string): string {
  const path = freshPath(name);
  writeFileSync(path, content);
  return path;
}

export function inMemory(content: Buffer | string): ByteFile {
  const bytes = Buffer.from(content);
  return { size: bytes.length, read: async (offset, into) => bytes.subarray(offset).copy(into) };
}

export async function load(path: string): Promise<Recording> {
  const { recording } = await loadRecording(path, { scratch: makeScratch() });
  // Or a sharkd would stay for each that a test file had opened.
  await loaded.splice(0, loaded.push(recording) - MOST_LOADED)[0]?.selections.wireshark.close();
  return recording;
}

export async function rowsOf(recording: Recording, filter = '', more = {}) {
  return (await recording.packets({ filter, canaries: true, first: 0, count: 500, ...more })).rows;
}

export const jsonLines = (...lines: unknown[]) =>
  lines.map((line) => `${JSON.stringify(line)}\n`).join('');

/** Two commands, each with a process and packets, and a gap in the capture. It is left unsealed. */
export function writeRun(location: string, start = START) {
  const writer = hostWriter(folderSink(location));
  const add = (stream: string, seconds: number, bytes: Buffer | string) =>
    writer.append(stream, bytes, at(start + seconds));
  const process = (seconds: number, ...argv: string[]) =>
    jsonLines({ argv, pid: 7, ts_ms: (start + seconds) * 1000 });
  add(
    'stages',
    0,
    jsonLines(
      { stage: 'boot', status: 'start', wall: start },
      { stage: 'boot', status: 'ok', wall: start + 1 },
    ),
  );
  add(
    'terminal-meta/main',
    1,
    jsonLines({ event: 'open', guest: 'kali', cols: 60, rows: 10, wall: start + 1 }),
  );
  add('terminal/main', 1.5, '\x1b[32mroot@kali\x1b[0m:~# ');
  add('terminal/main', 2, 'curl shop.lab/flag');
  add(
    'terminal-meta/main',
    3,
    jsonLines({ event: 'marker', label: 'root@kali:~# curl shop.lab/flag', wall: start + 3 }),
  );
  add('terminal/main', 3, '\r\n');
  add('exec/kali', 3.5, process(3.01, 'curl', 'shop.lab/flag'));
  add(
    'pcap/dmz',
    4,
    pcap([...httpExchange({}, '/flag', ['tide-', 'table']), ethernet('88b5')], {
      start: start + 3.1,
    }),
  );
  add('terminal/main', 4, 'tide-table\r\nroot@kali:~# ');
  add('telemetry/access', 5, 'GET /flag 200\n');
  add('console/web', 5, 'web login: ');
  writer.gap(
    'pcap/dmz',
    'capture-restarted',
    { start: at(start + 6).start, end: at(start + 9).end },
    4,
  );
  add('terminal/main', 20, 'nc -z db 22\r\n');
  add('exec/kali', 21, process(20.01, 'nc', '-z', 'db', '22'));
  add('pcap/dmz', 21, pcap([tcp({ flags: 'S', ports: [40_001, 22] })], { start: start + 20.1 }));
  add('terminal/main', 22, 'refused\r\nroot@kali:~# ');
  return { writer, add };
}
