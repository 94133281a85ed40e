import { parse } from 'node:path';
import type { Command } from '@commander-js/extra-typings';
import {
  generateKey,
  importKey,
  type KeyEntry,
  listKeys,
  trustKey,
} from '../../../core/storage/keys/key-store.ts';
import { print, printJson, table } from '../../output/print.ts';
import { keyPassword, readKeyFile } from '../record-inputs.ts';

const stemOf = (file: string): string =>
  parse(file)
    .name.toLowerCase()
    .replace(/[^a-z0-9._-]+/g, '-');

function show(entry: KeyEntry, json?: true): void {
  const use = entry.can_sign
    ? `It can sign. Give verifiers ${entry.public_key}`
    : 'Its receipts are trusted.';
  if (json) printJson(entry);
  else print(`The key "${entry.name}" is ${entry.id}.\n${use}`);
}

export function register(program: Command): void {
  const keys = program
    .command('keys')
    .description('manage the keys that sign and verify vaults, evals and receipts');
  keys
    .command('generate')
    .description('make a signing key, stored under a password')
    .option('--name <name>', 'what to call it', 'default')
    .option('--json', 'print JSON')
    .action(async ({ name, json }) =>
      show(await generateKey(name, await keyPassword({ confirm: true })), json),
    );
  keys
    .command('import')
    .description(
      "take a signing key from cosign's file or a PEM file, and store it under its password",
    )
    .argument('<file>', 'such as cosign.key')
    .option('--name <name>', "what to call it; by default the file's name")
    .option('--json', 'print JSON')
    .action(async (file, { name = stemOf(file), json }) =>
      show(await importKey(name, await readKeyFile(file), await keyPassword()), json),
    );
  keys
    .command('trust')
    .description("accept evidence that is signed with someone's key")
    .argument('<file>', 'such as cosign.pub')
    .option('--name <name>', "what to call it; by default the file's name")
    .option('--json', 'print JSON')
    .action(async (file, { name = stemOf(file), json }) =>
      show(await trustKey(name, await readKeyFile(file)), json),
    );
  keys
    .command('list')
    .description('list your own keys and those that you trust')
    .option('--json', 'print JSON')
    .action(async ({ json }) => {
      const entries = await listKeys();
      if (json) return printJson(entries);
      const rows = entries.map(({ name, id, can_sign }) => [
        name,
        can_sign ? 'signs' : 'trusted',
        id,
      ]);
      print(table(rows) || 'No keys yet. Make one with `range-studio keys generate`.');
    });
}
