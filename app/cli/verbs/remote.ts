import { type Command, Option } from '@commander-js/extra-typings';
import { StudioError } from '../../../core/base/errors.ts';
import {
  addRemote,
  chooseEngine,
  findChoice,
  listChoices,
  removeRemote,
} from '../../../core/run/choices.ts';
import { overridingVariable } from '../../../core/runtime/docker/engine/endpoints.ts';
import { hostKeyFailure, trustHostKey } from '../../../core/runtime/remote/host-keys.ts';
import { parseSshAddress } from '../../../core/runtime/remote/ssh-address.ts';
import { print, printable, printJson, progress, table } from '../../output/print.ts';
import { agrees } from '../ask.ts';

const fingerprintOption = new Option(
  '--fingerprint <SHA256:…>',
  "trust the machine's host key without asking, if it has this fingerprint",
);

/** Files an unknown host key if the user agrees, and throws any other failure on. */
async function trustOrThrow(error: unknown, given: string | undefined): Promise<void> {
  if (!(error instanceof StudioError) || error.code !== 'host-key-unknown') throw error;
  const { address, fingerprint } = error.details ?? {};
  if (!given && !(await agrees(`${printable(error.message)}\nTrust it?`))) throw error;
  await trustHostKey(String(address), given ?? String(fingerprint));
}

function trusting<T>(fingerprint: string | undefined, connect: () => Promise<T>): Promise<T> {
  return connect().catch((error: unknown) => trustOrThrow(error, fingerprint).then(connect));
}

function warnIfOverridden(): void {
  const variable = overridingVariable();
  if (variable) progress(`warning: ${variable} is set, and takes the place of this choice.`);
}

export function register(program: Command): void {
  const remote = program.command('remote').description('choose the machine that ranges run on');
  remote
    .command('list', { isDefault: true })
    .description('list your remotes and Docker contexts; * marks the chosen one')
    .option('--json', 'print JSON')
    .action(async ({ json }) => {
      const listed = await listChoices();
      if (json) return printJson(listed);
      const rows = listed.choices.map(({ chosen, name, kind, address }) =>
        [chosen ? '*' : '', name, kind, address ?? "Docker's own settings"].map(printable),
      );
      print(table([['', 'NAME', 'KIND', 'ADDRESS'], ...rows]));
      warnIfOverridden();
    });
  remote
    .command('add')
    .description('remember a Linux machine that runs Docker, once it has answered')
    .argument('<name>', 'what to call it')
    .argument('<address>', 'ssh://[USER@]HOST[:PORT][/SOCKET]')
    .option('--use', 'also choose it')
    .addOption(fingerprintOption)
    .option('--json', 'print JSON')
    .action(async (name, address, { use = false, fingerprint, json }) => {
      const added = await trusting(fingerprint, () => addRemote(address, name));
      if (use) await chooseEngine(name).then(warnIfOverridden);
      if (json) printJson({ ...added, chosen: use });
      else if (use) print(`Ranges now run on ${name}.`);
      else print(`Added ${name}. Choose it with \`range-studio remote use ${name}\`.`);
    });
  remote
    .command('use')
    .description('run later builds and ranges there; running ones stay where they are')
    .argument('<name>', 'a remote, a Docker context, or "default"')
    .addOption(fingerprintOption)
    .option('--json', 'print JSON')
    .action(async (name, { fingerprint, json }) => {
      await trusting(fingerprint, () => chooseEngine(name));
      warnIfOverridden();
      if (json) printJson({ chosen: name });
      else print(`Ranges now run on ${name === 'default' ? "Docker's usual engine" : name}.`);
    });
  remote
    .command('trust')
    .description("add a machine's host key to your known hosts, after showing its fingerprint")
    .argument('<address>', 'an ssh:// address, or the name of a remote or Docker context')
    .addOption(fingerprintOption)
    .option('--json', 'print JSON')
    .action(async (named, { fingerprint, json }) => {
      const address = named.includes('://') ? named : ((await findChoice(named)).address ?? named);
      if (fingerprint) await trustHostKey(address, fingerprint);
      else {
        const failure = await hostKeyFailure(parseSshAddress(address));
        if (failure) await trustOrThrow(failure, undefined);
      }
      if (json) printJson({ trusted: address });
      else print(`The host key of ${address} is known.`);
    });
  remote
    .command('remove')
    .description('forget a remote')
    .argument('<name>', 'a name from `range-studio remote list`')
    .option('--force', 'also give up on removing what lost runs left there')
    .option('--json', 'print JSON')
    .action(async (name, { force, json }) => {
      await removeRemote(name, { force });
      if (json) printJson({ removed: name });
      else print(`Forgot ${name}.`);
    });
}
