import type { Writable } from 'node:stream';
import type { OutputSink, TerminalSize } from './channel.ts';

/** A program in a guest, leading a process group of its own. */
export interface GuestProcess {
  stdin: Writable;
  /** How many the same shell has run, where it runs several. */
  earlierCommands?: number;
  /** Hands over its output, and resolves when that ends, however it does. Call it once. */
  read(onOutput: OutputSink): Promise<void>;
  /** Null when the connection ended before it did. */
  exitStatus(): Promise<number | null>;
  resize(size: TerminalSize): Promise<void>;
  disconnect(): void;
}
