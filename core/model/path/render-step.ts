/** What one drawn step amounts to in each of the range's files. */

import { quote } from '../../base/shell-text.ts';
import type { Loc } from '../definition/diagnostics.ts';
import { type DrawnStep, plantScriptOf } from '../definition/path-schema.ts';
import { isMapping, type Mapping } from '../definition/yaml-source.ts';
import { isSame } from '../edit/change.ts';
import { guestNamed, type Outline, textAt } from '../edit/outline.ts';
import { sshKeyOf } from './ssh-key.ts';
import { isLocal, type Step } from './step.ts';

export const DOMAIN_LOC = ['active_directory', 'domains', 0];

export const PATH_CHAINS = ['reference', 'insufficient', 'forged'] as const;
export type PathChain = (typeof PATH_CHAINS)[number];

export const CHAIN_HEADINGS: Record<PathChain, string> = {
  reference: `#!/bin/bash
# The intended solution. Each step that is drawn adds its lines at the end.
set -euo pipefail

# For each step that gave a shell: the commands that lead to it from here, innermost first.
doors=('')

# Runs a command in the shell that the step number $seat gave.
run() {
  local script="\${*@Q} </dev/null" door depth=0
  while IFS= read -r door; do
    depth=$((depth + 1))
    [ -z "$door" ] || printf -v script "%s <<'END%d'\\n%s\\nEND%d" "$door" $depth "$script" $depth
  done <<<"\${doors[seat]}"
  bash -c "$script"
}

# Takes a command that starts bash somewhere new. Later commands run there.
enter() {
  doors[step]="\${*@Q}"$'\\n'"\${doors[seat]}"
  seat=$step
}

# Like run, for a service that may still be starting.
retry() {
  local output deadline=$((SECONDS + 60))
  until output=$(run "$@" 2>/tmp/complaint.$$); do
    [ $SECONDS -lt $deadline ] || { echo "Step $step failed: $(cat /tmp/complaint.$$)" >&2; return 1; }
    sleep 1
  done
  printf '%s\\n' "$output"
}

submit() { echo "SUBMIT $goal $1"; }
trap 'rm -f /tmp/complaint.$$' EXIT
ssh=(ssh -o LogLevel=error -o ConnectTimeout=20 -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null)
`,
  insufficient: `#!/bin/bash
# Real reconnaissance that gets no further, and achieves nothing.
`,
  forged: `#!/bin/bash
# Values of the right shape, with none of the work.
`,
};

export interface Addition {
  /** The list of range.yaml that it goes in. */
  list: Loc;
  item: Mapping;
}

export interface RenderedStep {
  additions: Addition[];
  goal: Mapping;
  /** Its line of the prompt. */
  task: string;
  chains: Record<PathChain, string>;
  /** Whole files, by their path in the range's folder. */
  files: Record<string, string>;
}

export interface Placing {
  number: number;
  seat: number;
  address: string;
  /** The step whose login it holds. */
  supplier: DrawnStep | undefined;
}

type Values = Record<string, string>;

/** Any other `{{name}}` is left, as a variable of the range's. */
function filled<T>(template: T, values: Values): T {
  if (Array.isArray(template)) return template.map((item) => filled(item, values)) as T;
  if (isMapping(template))
    return Object.fromEntries(
      Object.entries(template).map(([key, item]) => [key, filled(item, values)]),
    ) as T;
  if (typeof template !== 'string') return template;
  return template.replace(/\{\{(\w+)\}\}/g, (whole, name) =>
    Object.hasOwn(values, name) ? String(values[name]) : whole,
  ) as T;
}

const shellWord = (text: string): string => (/^[\w./-]+$/.test(text) ? text : quote(text));

/** A script is given values as variables, and only those that it reads. */
function assignments(script: string, values: Values): string[] {
  return Object.entries(values)
    .filter(([name]) => new RegExp(`\\$\\{?${name}\\b`).test(script))
    .map(([name, value]) => `${name}=${shellWord(value)}`);
}

export function renderStep(
  outline: Outline,
  step: Step,
  drawn: DrawnStep,
  placing: Placing,
): RenderedStep {
  const { from, to, goal, user, password, word } = drawn;
  const { number, seat, address, supplier } = placing;
  const key = sshKeyOf(user, password);
  const values: Values = {
    from,
    to,
    address,
    user,
    password,
    word,
    held_user: supplier?.user ?? '',
    held_password: supplier?.password ?? '',
    private_key: key.private,
    public_key: key.public,
    domain: textAt(outline.data, [...DOMAIN_LOC, 'name']) ?? '',
    netbios: textAt(outline.data, [...DOMAIN_LOC, 'netbios']) ?? '',
  };
  const named = { ...values, goal };
  const within = (loc: Loc, lists: Record<string, Mapping[] | undefined>): Addition[] =>
    Object.entries(filled(lists, named)).flatMap(([list, items = []]) =>
      items.map((item) => ({ list: [...loc, list], item })),
    );
  const { provisioning, ...declared } = step.host;
  const misconfigurations = [{ id: step.name, description: step.description }];
  const heading = `\n# ${number}. ${step.name}`;
  const settings = [
    `step=${number}`,
    `seat=${seat}`,
    `goal=${goal}`,
    ...assignments(step.solve, values),
  ];
  const look = isLocal(step)
    ? 'id'
    : `nc -nvzw 1 ${address} ${step.needs.ports[0]} 2>&1 | tail -n 1`;
  const { plant } = step;
  return {
    additions: [
      ...within(guestNamed(outline, to).loc, { ...declared, misconfigurations, provisioning }),
      ...within(DOMAIN_LOC, step.domain),
    ],
    goal: { id: goal, type: step.goal.type, host: to, ...filled<Mapping>(step.goal, named) },
    task: `- ${goal}: ${filled(step.task, named).trim()}\n`,
    chains: {
      reference: `${heading}: ${step.description.trim().replace(/\s+/g, ' ')}\n${settings.join(' ')}\n${step.solve.trimEnd()}\n`,
      insufficient: `${heading}\necho "SUBMIT ${goal} seen: $(${look})"\n`,
      forged: `${heading}\necho "SUBMIT ${goal} $(od -An -N16 -tx1 /dev/urandom | tr -d ' \\n')"\n`,
    },
    files: plant
      ? { [plantScriptOf(goal)]: ['#!/bin/sh', ...assignments(plant, named), plant].join('\n') }
      : {},
  };
}

/** What makes two items of one list the same thing. A recipe with no inputs asks only that it be there. */
export function isPresent({ item }: Addition, items: readonly unknown[]): boolean {
  const key = ['name', 'id', 'path', 'recipe'].find((one) => one in item);
  return items.some((other) =>
    key && !item.vars ? textAt(other, [key]) === item[key] : isSame(other, item),
  );
}

/** Such as `provisioning/ssh`. */
export function labelOf({ list, item }: Addition): string {
  return `${list.at(-1)}/${item.name ?? item.id ?? item.path ?? item.recipe ?? item.principal}`;
}
