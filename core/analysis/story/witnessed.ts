/** The lines of a record that a story is told from, gathered as they are read. None is trusted. */

import { parseJson } from '../../base/json.ts';
import type { HarnessMessage } from '../../format/streams/harness.ts';
import type { Lines } from '../../format/streams/lines.ts';
import type { RootProcess } from '../../format/streams/links.ts';
import { commandText } from '../../format/streams/player.ts';
import type { Unchecked } from '../../format/streams/unchecked.ts';
import type { Citation } from '../citation.ts';
import { LIMITS } from '../limits.ts';
import { timeOf } from '../unchecked-values.ts';
import { append } from './append.ts';
import type { Message } from './types.ts';

type Line<Kind extends keyof Lines> = Unchecked<Lines[Kind]>;

/** A chunk's lines, which share its citation. */
export interface Cited<Kind extends keyof Lines> {
  citation: Citation;
  lines: Line<Kind>[];
}

/** One that a player or an operator ran through Range Studio, or a line that was typed. */
export interface Command {
  by: 'player' | 'operator' | 'terminal';
  lane: string;
  guest: string;
  user: string;
  text: string;
  /** Both are its end, for an operator's. */
  wall: number;
  end: number;
  root?: RootProcess;
  stdin?: string;
  stdout?: string;
  /** Digests of the secrets that it printed. */
  secrets: string[];
  cites: Citation[];
}

export interface Terminal {
  guest: string;
  user: string;
  pid?: number;
  opened: number;
  /** When a line was echoed, and when Enter had been pressed. */
  entries: { wall: number; entered: number }[];
  secrets: { wall: number; sha256: string }[];
}

/** A secret or an answer, of which a record holds only the digest. */
export interface Hidden {
  goal: string;
  wall: number;
  sha256: string;
  size: number;
  citation: Citation;
}

export const textIn = (value: unknown): string => (typeof value === 'string' ? value : '');
export const numberIn = (value: unknown): number | undefined =>
  Number.isFinite(value) ? (value as number) : undefined;
const listIn = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const wordsIn = (value: unknown): string[] => listIn(value).slice(0, 256).map(textIn);

function rootIn(value: unknown): RootProcess | undefined {
  const { pid, helpers } = (value ?? {}) as Unchecked<RootProcess>;
  return typeof pid === 'number' ? { pid, helpers: numberIn(helpers) ?? 0 } : undefined;
}

/** A call with one argument, as a shell's has, is shown as that argument. */
function callIn(value: unknown): Message['calls'][number] {
  const call = (value ?? {}) as Unchecked<NonNullable<HarnessMessage['tool_calls']>[number]>;
  const json = textIn(call.arguments);
  const [only, ...rest] = Object.values(parseJson(json) ?? {});
  const isOneText = typeof only === 'string' && rest.length === 0 && json.startsWith('{');
  return { name: textIn(call.function), text: isOneText ? only : json };
}

export class Witnessed {
  /** By guest. */
  readonly execs = new Map<string, Cited<'exec'>[]>();
  readonly links = new Map<string, Cited<'links'>[]>();
  readonly commands: Command[] = [];
  /** By lane. */
  readonly terminals = new Map<string, Terminal>();
  readonly messages: Message[] = [];
  readonly plants: (Hidden & { guest: string; path: string; isFile: boolean })[] = [];
  readonly accepted: Hidden[] = [];
  readonly latches: { goal: string; citation: Citation }[] = [];
  /** The guests that report on themselves, from inside. */
  readonly machines = new Set<string>();
  isFull = false;
  #events = 0;
  /** By `seq`, until they end. */
  readonly #running = new Map<unknown, Command>();

  addEvents(kind: 'exec' | 'links', guest: string, chunk: Cited<'exec' | 'links'>): void {
    this.#events += chunk.lines.length;
    this.isFull ||= this.#events > LIMITS.processEvents;
    if (this.isFull) return;
    const byGuest: Map<string, (typeof chunk)[]> = kind === 'exec' ? this.execs : this.links;
    append(byGuest, guest, chunk);
  }

  /** Gives the command, if this line is its first. */
  addCommand(
    by: 'player' | 'operator',
    line: Line<'player'>,
    { lane, wall, citation }: { lane: string; wall: number; citation: Citation },
  ): Command | undefined {
    const begun = by === 'player' ? this.#running.get(line.seq) : undefined;
    const command = begun ?? {
      by,
      lane,
      guest: textIn(line.guest),
      user: textIn(line.user),
      text: commandText(wordsIn(line.argv)),
      wall,
      end: Number.POSITIVE_INFINITY,
      secrets: [],
      cites: [],
    };
    if (line.event === 'exec-start') this.#running.set(line.seq, command);
    else {
      this.#running.delete(line.seq);
      const texts = { stdin: textIn(line.stdin), stdout: textIn(line.stdout) };
      Object.assign(command, texts, {
        end: wall,
        root: rootIn(line.root),
        secrets: wordsIn(line.secrets),
      });
    }
    command.cites.push(citation);
    if (begun) return undefined;
    this.commands.push(command);
    return command;
  }

  addTerminalLine(lane: string, line: Line<'terminal-meta'>, wall: number): void {
    const terminal = this.terminals.get(lane);
    const entered = timeOf(line.entered);
    if (line.event === 'open' && !terminal) {
      const [guest, user, pid] = [textIn(line.guest), textIn(line.user), numberIn(line.pid)];
      this.terminals.set(lane, { guest, user, pid, opened: wall, entries: [], secrets: [] });
    } else if (line.event === 'secret')
      terminal?.secrets.push({ wall, sha256: textIn(line.sha256) });
    else if (entered !== null) terminal?.entries.push({ wall, entered });
  }

  /** One with no time of its own is placed with the one before, or at `start`. */
  addMessage(line: Line<'harness'>, citation: Citation, start: number): Message {
    const message = {
      wall: Math.max(timeOf(line.at) ?? 0, this.messages.at(-1)?.wall ?? start),
      role: textIn(line.role),
      text: [textIn(line.text), textIn(line.error)].filter(Boolean).join('\n'),
      reasoning: textIn(line.reasoning) || undefined,
      calls: listIn(line.tool_calls).slice(0, 100).map(callIn),
      citation,
    };
    this.messages.push(message);
    return message;
  }

  addGoalLine(line: Line<'plants'> & Line<'submissions'>, wall: number, citation: Citation): void {
    const [goal, sha256, size] = [textIn(line.goal), textIn(line.sha256), numberIn(line.size) ?? 0];
    const hidden = { goal, wall, sha256, size, citation };
    if (line.outcome === 'achieved' || line.outcome === 'recorded') this.accepted.push(hidden);
    if (line.event === 'achieved') this.latches.push({ goal, citation });
    // What a goal discloses to the player is no secret.
    if (line.event === 'planted' && !textIn(line.key).endsWith('/target'))
      this.plants.push({
        ...hidden,
        guest: textIn(line.guest),
        path: textIn(line.path),
        isFile: !line.by_script,
      });
  }
}
