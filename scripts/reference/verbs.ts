import { Command, type CommandUnknownOpts } from '@commander-js/extra-typings';
import { verbs } from '../../app/cli/verbs.ts';
import { code } from './markdown.ts';

/** Every command that does something, by the words that call it. Hidden ones are left out. */
export function leavesOf(command: CommandUnknownOpts): [string, CommandUnknownOpts][] {
  const children = command
    .createHelp()
    .visibleCommands(command)
    .filter((child) => child.name() !== 'help');
  if (children.length === 0) return [[command.name(), command]];
  return children.flatMap(leavesOf).map(([words, leaf]) => [`${command.name()} ${words}`, leaf]);
}

export async function loadVerb(verb: (typeof verbs)[number]): Promise<CommandUnknownOpts[]> {
  const program = new Command();
  (await verb.load()).register(program);
  return [...program.commands];
}

function line([words, command]: [string, CommandUnknownOpts]): string {
  const operands = command.registeredArguments.map((argument) => {
    const name = `${argument.name().toUpperCase()}${argument.variadic ? '…' : ''}`;
    return argument.required ? name : `[${name}]`;
  });
  const flags = command.options
    .filter(({ hidden, long }) => !hidden && long !== '--json')
    .map(({ short, long }) => code([short, long].filter(Boolean).join('/')));
  return [
    `- **${code([words, ...operands].join(' '))}**: ${command.description()}.`,
    ...flags,
  ].join(' ');
}

export async function verbList(): Promise<string> {
  const groups = new Map<string, string[]>();
  for (const verb of verbs) {
    const lines = (await loadVerb(verb)).flatMap(leavesOf).map(line);
    groups.set(verb.group, [...(groups.get(verb.group) ?? []), ...lines]);
  }
  return [...groups].map(([group, lines]) => `### ${group}\n\n${lines.join('\n')}`).join('\n\n');
}
