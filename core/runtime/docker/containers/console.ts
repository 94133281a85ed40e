import type { Duplex } from 'node:stream';
import type Docker from 'dockerode';
import { attach, demultiplexer } from '../engine/streams.ts';
import type { Program } from './program.ts';

/** Attaches to a guest's first process, and hands over its output as a terminal would show it. */
export async function attachConsole(
  container: Docker.Container,
  { hasTerminal }: Program,
  show: (bytes: Buffer) => void,
): Promise<Duplex> {
  // In a terminal, a line feed alone does not start a line.
  const showPiped = demultiplexer((_, bytes) =>
    show(Buffer.from(bytes.toString('latin1').replaceAll('\n', '\r\n'), 'latin1')),
  );
  return (await attach(container)).on('data', hasTerminal ? show : showPiped);
}
