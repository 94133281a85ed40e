/** Compares a guest's declared `users` and `data` with what it has. */

import type { Verification } from '../format/build/manifest.ts';
import type { Loc } from '../model/definition/diagnostics.ts';
import type { Host } from '../model/definition/schema.ts';
import type { Channel } from '../runtime/channel/channel.ts';
import { exec } from '../runtime/channel/operations.ts';

export interface Checked {
  result: Verification;
  loc: Loc;
}

const BUDGET_MS = 60_000;

// Prints the groups, then whether the password on stdin is the account's. Only the guest's own
// crypt() knows its hashes, and perl is the one way to it that every Debian has.
const USER = `groups=$(id -Gn -- "$1") || exit 0
echo "$groups"
[ -n "$2" ] || exit 0
hash=$(awk -F: -v user="$1" '$1 == user { print $2 }' /etc/shadow)
[ -n "$hash" ] || exit 0
head -c "$2" | HASH=$hash env perl -e 'local $/; print crypt(<STDIN>, $ENV{HASH}) eq $ENV{HASH} ? "right" : "wrong"'`;

const FILES = `for path; do
  if [ -d "$path" ]; then echo 'a folder'
  elif [ -e "$path" ]; then echo "$(stat -Lc %s -- "$path") bytes"
  else echo; fi
done`;

async function checkUser(
  channel: Channel,
  { name, password, groups }: Host['users'][number],
  signal: AbortSignal,
): Promise<Verification> {
  const input = Buffer.from(password ?? '');
  const argv = channel.script(USER, name, password ? String(input.length) : '');
  const { stdout } = await exec(channel, argv, { input, budgetMs: BUDGET_MS, signal });
  const [listed = '', verdict] = stdout.toString().slice(0, 4000).split('\n');
  const missing = groups.filter((group) => !` ${listed} `.includes(` ${group} `));
  const wanted = ['an account', password && 'its password', groups.length > 0 && `in ${groups}`];
  const problem =
    (!listed && 'there is no such account') ||
    (missing.length > 0 && `it is not in ${missing.join(', ')}`) ||
    (verdict === 'wrong' && 'it has another password, or none');
  const login = verdict ? ', and the password is right' : '; its password could not be checked';
  return {
    guest: channel.guest,
    kind: 'user',
    name,
    ok: !problem,
    declared: wanted.filter(Boolean).join(', '),
    observed: problem || `in ${listed}${password ? login : ''}`,
  };
}

/** `planted` are the paths that a goal fills when a run starts, which no build has. */
export async function checkContent(
  channel: Channel,
  { users, data = [] }: Pick<Host, 'users'> & Partial<Pick<Host, 'data'>>,
  planted: string[],
  signal: AbortSignal,
): Promise<Checked[]> {
  const checked: Checked[] = [];
  for (const [index, user] of users.entries())
    checked.push({ result: await checkUser(channel, user, signal), loc: ['users', index] });
  if (data.length === 0) return checked;
  const argv = channel.script(FILES, ...data.map(({ path }) => path));
  const { stdout } = await exec(channel, argv, { budgetMs: BUDGET_MS, signal });
  const answers = stdout.toString().split('\n');
  data.forEach(({ path }, index) => {
    const found =
      answers[index]?.slice(0, 100) || (planted.includes(path) && 'a goal plants it in each run');
    const result: Verification = {
      guest: channel.guest,
      kind: 'data',
      name: path,
      ok: Boolean(found),
      declared: 'a file or folder',
      observed: found || 'it does not exist',
    };
    checked.push({ result, loc: ['data', index] });
  });
  return checked;
}
