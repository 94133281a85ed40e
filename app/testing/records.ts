import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { eachFrame } from '../../core/format/record/frames.ts';

export function chunksOf(location: string, writer: string, stream: string): Buffer[] {
  const folder = join(location, 'chunks', writer, stream);
  return readdirSync(folder)
    .filter((name) => name.endsWith('.bin'))
    .sort()
    .map((name) => readFileSync(join(folder, name)));
}

export function textOf(location: string, stream: string, writer = 'driver'): string {
  return Buffer.concat(chunksOf(location, writer, stream)).toString();
}

export function linesOf(location: string, stream: string, writer = 'driver') {
  const lines = textOf(location, stream, writer).trimEnd().split('\n');
  return lines.map((line) => JSON.parse(line));
}

export function framesOf(location: string, segment: string) {
  const frames: { frame: Buffer; wall: number }[] = [];
  for (const chunk of chunksOf(location, 'host', `pcap/${segment}`)) {
    eachFrame(chunk, (frame, wall) => frames.push({ frame, wall }));
  }
  return frames;
}
