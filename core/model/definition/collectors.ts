import { z } from 'zod';
import type { CheckContext } from './checks/context.ts';
import { NAME, NAME_HINT } from './checks/names.ts';
import { quote } from './diagnostics.ts';
import { list, optionalText, rule, text } from './fields.ts';
import { PATTERN_HINT, patternFault } from './python-pattern.ts';

const CURSOR = '{cursor}';

function argv(cursors: number, hint: string): z.ZodArray<z.ZodString> {
  return z
    .array(z.string())
    .min(1)
    .check(
      rule((words) => {
        const found = words.filter((word) => word.includes(CURSOR)).length;
        if (found === cursors) return undefined;
        const message = `${CURSOR} is in ${found} of these arguments.`;
        return { code: 'collector-cursor-placeholder', message, hint };
      }),
    );
}

const cursorPattern = z.string().check(
  rule((pattern) => {
    const message = patternFault(pattern, 1);
    return message ? { code: 'collector-cursor-pattern', message, hint: PATTERN_HINT } : undefined;
  }),
);

const collectorSchema = z.strictObject({
  name: text('The name that goals use for it.'),
  guest: text('The guest it reads from.'),
  source: z
    .discriminatedUnion('kind', [
      z.strictObject({
        kind: z.literal('file').describe('Ships what is appended to a file.'),
        path: text('The file in the guest.'),
      }),
      z.strictObject({
        kind: z.literal('command').describe('Ships what a command prints after a cursor.'),
        bootstrap: argv(0, 'Remove it: there is no cursor yet.').describe(
          'Finds the first cursor.',
        ),
        command: argv(1, 'Put it in exactly one.').describe('Prints what follows {cursor}.'),
        cursor_pattern: cursorPattern.describe('Captures the next cursor from the output.'),
        user: optionalText('Who runs the commands.'),
      }),
    ])
    .describe('What is read.'),
  poll_s: z.number().positive().default(2).describe('Seconds between polls.'),
  max_poll_bytes: z.int().min(4096).default(1048576).describe('The most that one poll ships.'),
});

/** collectors.yaml. */
export const collectorsSchema = z.strictObject({
  collectors: list(collectorSchema, 'The exports that detection and evasion goals read.'),
});

export type Collector = z.output<typeof collectorSchema>;

export function checkCollectors(collectors: Collector[], context: CheckContext): void {
  const names = new Set<string>();
  collectors.forEach(({ name, guest }, index) => {
    const loc = ['collectors', index, 'name'];
    if (!NAME.test(name)) {
      context.error('invalid-name', loc, `${quote(name)} is not a valid name.`, NAME_HINT);
    } else if (names.has(name)) {
      const message = `There is already a collector ${quote(name)}.`;
      context.error('duplicate-collector-name', loc, message, 'Rename or remove one of them.');
    }
    names.add(name);
    const at = ['collectors', index, 'guest'];
    context.expectName('unknown-collector-guest', at, 'guest', guest, context.guestsByName);
  });
}
