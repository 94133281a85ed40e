import { type Command, InvalidArgumentError, Option } from '@commander-js/extra-typings';
import { StudioError } from '../../../core/base/errors.ts';
import {
  addCluster,
  addRemote,
  chooseEngine,
  findChoice,
  findCluster,
  listChoices,
  removeRemote,
} from '../../../core/run/choices.ts';
import { isClusterAddress, parseClusterAddress } from '../../../core/runtime/cluster/address.ts';
import { overridingVariable } from '../../../core/runtime/docker/engine/endpoints.ts';
import { hostKeyFailure, trustHostKey } from '../../../core/runtime/remote/host-keys.ts';
import { parseSshAddress } from '../../../core/runtime/remote/ssh-address.ts';
import { print, printable, printJson, progress, table } from '../../output/print.ts';
import { cancellable, showProgress } from '../../output/run-progress.ts';
import { agrees } from '../ask.ts';
import { runOn } from '../run-options.ts';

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

const addToList = (item: string, list: string[] = []): string[] => [...list, item];

function addLabel(text: string, labels: Record<string, string> = {}): Record<string, string> {
  const [, key, value = ''] = /^([^=]+)=(.*)$/.exec(text) ?? [];
  if (key) return { ...labels, [key]: value };
  throw new InvalidArgumentError('Write KEY=VALUE, such as pool=ranges.');
}

function registerClusterVerbs(remote: Command): void {
  remote
    .command('runner')
    .description(
      "make a cluster's runner image, and push it to the registry that its nodes pull from",
    )
    .argument('<name>', 'a cluster from `range-studio remote list`')
    .option('--to <registry>', 'HOST/PATH, which is remembered for its runs')
    .option('--json', 'print JSON')
    .action(async (name, { to, json }) => {
      const cluster = await findCluster(name);
      const { pushRunner } = await import('../../../core/run/cluster/push-runner.ts');
      runOn(name);
      const runner = await cancellable((signal) =>
        pushRunner(cluster, to, { signal, emit: showProgress }),
      );
      if (json) printJson(runner);
      else print(runner.image);
    });
  remote
    .command('manifests')
    .description("print a cluster's namespace, role and network policies, for `kubectl apply -f -`")
    .argument('<name>', 'a cluster from `range-studio remote list`')
    .option(
      '--user <name>',
      'who gets the role (default: the group range-studio); repeatable',
      addToList,
    )
    .option('--json', 'print JSON')
    .action(async (name, { user, json }) => {
      const { namespace } = parseClusterAddress((await findCluster(name)).address);
      const { manifestsFor } = await import('../../../core/runtime/cluster/access.ts');
      const items = manifestsFor(namespace, user);
      if (json) return printJson({ apiVersion: 'v1', kind: 'List', items });
      const { stringify } = await import('yaml');
      print(
        items
          .map((item) => stringify(item, { aliasDuplicateObjects: false, version: '1.1' }))
          .join('---\n')
          .trimEnd(),
      );
    });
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
    .description(
      'remember a Linux machine with Docker, or a Kubernetes cluster, once it has answered',
    )
    .argument('<name>', 'what to call it')
    .argument('<address>', 'ssh://[USER@]HOST[:PORT][/SOCKET], or k8s://CONTEXT/NAMESPACE')
    .option('--use', 'also choose it')
    .addOption(fingerprintOption)
    .option(
      '--build-on <remote>',
      "for a cluster: the engine that builds (default: Docker's usual one)",
    )
    .option('--runtime-class <name>', "for a cluster: its pods' runtime class")
    .option(
      '--node-selector <key=value>',
      'for a cluster: a label of the nodes to use; repeatable',
      addLabel,
    )
    .option('--toleration <taint>', 'for a cluster: KEY[=VALUE][:EFFECT]; repeatable', addToList)
    .option('--pull-secret <name>', "for a cluster: the secret with the registry's login")
    .option('--json', 'print JSON')
    .action(async (name, address, { use = false, fingerprint, json, ...flags }) => {
      const settings = {
        build_on: flags.buildOn,
        runtime_class: flags.runtimeClass,
        node_selector: flags.nodeSelector,
        tolerations: flags.toleration,
        pull_secret: flags.pullSecret,
      };
      if (!isClusterAddress(address) && Object.values(settings).some(Boolean)) {
        const hint = 'Leave them out, or write k8s://CONTEXT/NAMESPACE.';
        throw new StudioError('not-a-cluster', 'Those options are for a cluster.', hint);
      }
      const added = isClusterAddress(address)
        ? await addCluster(address, name, settings)
        : await trusting(fingerprint, () => addRemote(address, name));
      if (use) await chooseEngine(name).then(warnIfOverridden);
      if (json) printJson({ ...added, chosen: use });
      else if (use) print(`Ranges now run on ${name}.`);
      else print(`Added ${name}. Choose it with \`range-studio remote use ${name}\`.`);
      if (added.cluster && !added.cluster.registry && !json)
        print(
          `Before its first run, give it a registry: \`range-studio remote runner ${name} --to HOST/PATH\`.`,
        );
    });
  registerClusterVerbs(remote);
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
