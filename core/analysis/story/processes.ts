/** Every process of a record, with its descent and what it did. */

import { posix } from 'node:path';
import type { Citation } from '../citation.ts';
import { timeOf } from '../unchecked-values.ts';
import type { ProcessKey, ProcessRow } from './types.ts';
import {
  type Cited,
  type Command,
  numberIn,
  textIn,
  type Witnessed,
  wordsIn,
} from './witnessed.ts';

/** A program's start is dated to the millisecond, and one batch of events may be shifted by another. */
export const JITTER_SECONDS = 0.003;
const LINE_CHARACTERS = 2000;
export const AT_THE_END = Number.POSITIVE_INFINITY;

export interface Execution {
  line: Cited<'exec'>['lines'][number];
  citation: Citation;
  before?: Execution;
}

/** A process on one end of a connection. */
export interface SocketUse {
  process: Process;
  wall: number;
  proto: string;
  local: string;
  remote: string;
  isOpening: boolean;
  failed?: string;
  citation: Citation;
}

export interface Opening {
  process: Process;
  path: string;
  /** It happened between these. */
  after: number;
  wall: number;
  citation: Citation;
}

export class Process {
  end: number | undefined;
  status: number | undefined;
  uid: number | undefined;
  guestPid: number | undefined;
  comm = '';
  /** Of its fork, if that was seen. */
  birth: Citation | undefined;
  /** The last. */
  execution: Execution | undefined;
  /** In the order of their births. Most have none, and a record may have a million processes. */
  children: Process[] | undefined;
  sockets: SocketUse[] | undefined;
  /** Those that it served over a Unix socket. */
  clients: { client: Process; wall: number; citation: Citation }[] | undefined;
  /** Range Studio started it, from outside its guest. */
  isRoot = false;
  isHelper = false;
  /** Whose own first process it is. */
  command: Command | undefined;
  /** The lane of the terminal whose shell it is. */
  terminal: string | undefined;
  readonly guest: string;
  readonly pid: number;
  readonly start: number;
  readonly parent: Process | undefined;
  /** The one that had its number before. */
  readonly earlier: Process | undefined;

  constructor(guest: string, pid: number, start: number, parent?: Process, earlier?: Process) {
    this.guest = guest;
    this.pid = pid;
    this.start = start;
    this.parent = parent;
    this.earlier = earlier;
    if (parent?.children) parent.children.push(this);
    else if (parent) parent.children = [this];
  }

  /** A process can replace its program, as a shell does with its last command. */
  executionAt(wall: number): Execution | undefined {
    let found = this.execution;
    while (found && Number(found.line.ts_ms) > wall * 1000 + 1) found = found.before;
    return found;
  }

  /** That time, unless it ran its program only later: a shell opens a redirection first. */
  whileRunning(wall: number): number {
    return this.executionAt(wall) ? wall : AT_THE_END;
  }

  argvAt(wall: number): string[] {
    return wordsIn(this.executionAt(wall)?.line.argv);
  }

  get argv(): string[] {
    return this.argvAt(AT_THE_END);
  }

  get name(): string {
    return this.rowAt(AT_THE_END).name;
  }

  get key(): ProcessKey {
    return { guest: this.guest, pid: this.pid, start: this.start };
  }

  get row(): ProcessRow {
    return this.rowAt(AT_THE_END);
  }

  rowAt(wall: number): ProcessRow {
    const { end, status, uid, isHelper } = this;
    const [execution, argv] = [this.executionAt(wall), this.argvAt(wall)];
    const comm = execution ? textIn(execution.line.comm) : this.comm;
    // The kernel keeps fifteen bytes of a name.
    const whole = posix.basename(argv[0] ?? '');
    const name = (whole.startsWith(comm) && whole) || comm || `process ${this.pid}`;
    const line = argv.join(' ').slice(0, LINE_CHARACTERS);
    const citation = execution?.citation ?? this.birth;
    return { ...this.key, name, line, end, status, uid, isHelper, citation };
  }

  isAliveAt(wall: number): boolean {
    return this.end === undefined || this.end >= wall - JITTER_SECONDS;
  }
}

export class GuestProcesses {
  readonly all: Process[] = [];
  readonly sockets: SocketUse[] = [];
  readonly openings: Opening[] = [];
  /** Whether the witness saw more than programs starting. */
  readonly hasLinks: boolean;
  readonly #guest: string;
  readonly #latest = new Map<number, Process>();

  constructor(guest: string, { execs, links }: Witnessed) {
    this.#guest = guest;
    this.hasLinks = links.has(guest);
    // The two streams are not ordered with each other, and a connection or an opening is told late.
    for (const chunk of links.get(guest) ?? []) this.#takeLives(chunk);
    for (const chunk of execs.get(guest) ?? []) this.#takeExecutions(chunk);
    for (const chunk of links.get(guest) ?? []) this.#takeDeeds(chunk);
  }

  find(pid: number, wall: number): Process | undefined {
    let process = this.#latest.get(pid);
    while (process && process.start > wall + JITTER_SECONDS) process = process.earlier;
    return process;
  }

  #add(pid: number, wall: number, parent?: Process): Process {
    const process = new Process(this.#guest, pid, wall, parent, this.#latest.get(pid));
    this.#latest.set(pid, process);
    this.all.push(process);
    return process;
  }

  /** One that began before the witness did is first known by what it does. */
  #at(pid: unknown, wall: number): Process {
    const number = numberIn(pid) ?? 0;
    return this.find(number, wall) ?? this.#latest.get(number) ?? this.#add(number, wall);
  }

  #takeLives({ lines, citation }: Cited<'links'>): void {
    for (const line of lines) {
      const wall = timeOf(line.ts_us, 1e6) ?? 0;
      if (line.event === 'fork') {
        const parent = line.ppid === undefined ? undefined : this.#at(line.ppid, wall);
        const process = this.#add(numberIn(line.pid) ?? 0, wall, parent);
        process.comm = textIn(line.comm);
        process.uid = numberIn(line.uid);
        process.guestPid = numberIn(line.guest_pid);
        process.birth = citation;
        process.isRoot = !parent;
        if (parent) parent.comm ||= process.comm;
      } else if (line.event === 'exit') {
        const process = this.#at(line.pid, wall);
        process.end = wall;
        process.status = numberIn(line.status);
      }
    }
  }

  #takeExecutions({ lines, citation }: Cited<'exec'>): void {
    for (const line of lines) {
      const wall = timeOf(line.ts_ms, 1000) ?? 0;
      const pid = numberIn(line.pid) ?? 0;
      // With no forks on record, each program counts as a process of its own.
      const process = this.hasLinks
        ? this.#at(pid, wall)
        : this.#add(pid, wall, line.ppid === undefined ? undefined : this.#at(line.ppid, wall));
      process.execution = { line, citation, before: process.execution };
      process.uid = numberIn(line.uid) ?? process.uid;
    }
  }

  #takeDeeds({ lines, citation }: Cited<'links'>): void {
    for (const line of lines) {
      const { event } = line;
      if (event === 'fork' || event === 'exit') continue;
      const wall = timeOf(line.ts_us, 1e6) ?? 0;
      const process = this.#at(line.pid, wall);
      if (event === 'serve') {
        const client = this.find(numberIn(line.client) ?? 0, wall);
        process.clients ??= [];
        if (client) process.clients.push({ client, wall, citation });
      } else if (event === 'open') {
        const latest = Math.min(wall, process.end ?? wall);
        const after = Math.max(timeOf(line.after_us, 1e6) ?? 0, process.start);
        const path = textIn(line.path);
        this.openings.push({
          process,
          path,
          after: Math.min(after, latest),
          wall: latest,
          citation,
        });
      } else if (event === 'connect' || event === 'use') {
        const use = {
          process,
          wall,
          proto: textIn(line.proto),
          local: textIn(line.local),
          remote: textIn(line.remote),
          isOpening: event === 'connect',
          failed: textIn(line.failed) || undefined,
          citation,
        };
        process.comm ||= textIn(line.comm);
        process.sockets ??= [];
        process.sockets.push(use);
        this.sockets.push(use);
      }
    }
  }
}
