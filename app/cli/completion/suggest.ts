/** What may come next on a command line, read from the same tree that parses it. */
import type { Argument, CommandUnknownOpts, Option } from '@commander-js/extra-typings';
import { type Candidate, liveValues } from './live-values.ts';

export interface Suggestions {
  candidates: Candidate[];
  /** What the shell should add from the disk. */
  paths: 'files' | 'folders' | 'none';
}

interface Position {
  command: CommandUnknownOpts;
  operands: string[];
  /** An option that still lacks its value. */
  awaited?: Option;
  afterDashes: boolean;
}

const FOLDER = /^(dir|folder)$/;
const FILE = /path|file|record|dir|folder|bundle|log|eval|source|destination|location/;

const optionsOf = (command: CommandUnknownOpts) => command.createHelp().visibleOptions(command);
const verbsOf = (command: CommandUnknownOpts) => command.createHelp().visibleCommands(command);

function locate(program: CommandUnknownOpts, words: string[]): Position {
  const at: Position = { command: program, operands: [], afterDashes: false };
  for (const word of words) {
    if (at.awaited) at.awaited = undefined;
    else if (at.afterDashes) at.operands.push(word);
    else if (word === '--') at.afterDashes = true;
    else if (word.startsWith('-')) {
      at.awaited = optionsOf(at.command).find(
        ({ long, short, required }) => required && (word === long || word === short),
      );
    } else {
      const verb = at.command.commands.find((each) => each.name() === word);
      if (verb && at.operands.length === 0) at.command = verb;
      else if (word !== 'help' || at.command.commands.length === 0) at.operands.push(word);
    }
  }
  return at;
}

async function valuesOf(
  { argChoices }: Option | Argument,
  placeholder: string,
  operands: string[],
): Promise<Suggestions> {
  if (argChoices) return { candidates: argChoices.map((choice) => [choice, '']), paths: 'none' };
  const paths = FOLDER.test(placeholder) ? 'folders' : FILE.test(placeholder) ? 'files' : 'none';
  // A damaged state folder is for the verb to report, not for the Tab key.
  return { candidates: await liveValues(placeholder, operands).catch(() => []), paths };
}

async function suggestAt(position: Position, partial: string): Promise<Suggestions> {
  const { command, operands, awaited, afterDashes } = position;
  if (awaited) return valuesOf(awaited, /<([^>.]*)/.exec(awaited.flags)?.[1] ?? '', operands);
  const help = command.createHelp();
  if (partial.startsWith('-') && !afterDashes) {
    const candidates = optionsOf(command).map(
      ({ long, short, description }): Candidate => [long ?? short ?? '', description],
    );
    return { candidates, paths: 'none' };
  }
  const last = command.registeredArguments.at(-1);
  const argument =
    command.registeredArguments[operands.length] ?? (last?.variadic ? last : undefined);
  const values: Suggestions = argument
    ? await valuesOf(argument, argument.name(), operands)
    : { candidates: [], paths: 'none' };
  const verbs = (operands.length === 0 ? verbsOf(command) : []).map(
    (verb): Candidate => [verb.name(), help.subcommandDescription(verb)],
  );
  return { ...values, candidates: [...verbs, ...values.candidates] };
}

/** `words` follow the program's name, and the last is the one being typed, which may be empty. */
export async function suggest(program: CommandUnknownOpts, words: string[]): Promise<Suggestions> {
  const partial = words.at(-1) ?? '';
  const { candidates, paths } = await suggestAt(locate(program, words.slice(0, -1)), partial);
  return { paths, candidates: candidates.filter(([value]) => value.startsWith(partial)) };
}
