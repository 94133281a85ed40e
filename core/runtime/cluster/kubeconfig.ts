/**
 * Finds a context as kubectl does. The client's own loader stops at a missing file, at a name that
 * two files have and at any other context's fault, and it knows no `tokenFile`.
 */
import { readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import { decodeText } from '../../base/decode.ts';
import { messageOf, StudioError } from '../../base/errors.ts';
import { toDiagnostics } from '../../model/definition/diagnostics.ts';
import { LIMITS } from '../../model/definition/limits.ts';
import { asMapping, type Mapping, readYaml } from '../../model/definition/yaml-source.ts';

const PATH_KEYS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile'];

interface ConfigFile {
  folder: string;
  data: Mapping;
}

function readSmall(file: string): string {
  const stats = statSync(file);
  if (stats.isFile() && stats.size <= LIMITS.bytes) return decodeText(readFileSync(file)).text;
  throw new Error(`${file} is not a file of at most 4 MiB.`);
}

function readConfig(file: string): ConfigFile {
  const source = readYaml(readSmall(file));
  const fault = toDiagnostics(source.findings, source).find(({ severity }) => severity === 'error');
  // The parser's own message may quote the file, which holds credentials.
  if (fault) throw new Error(`${file}:${fault.line} is not valid YAML.`);
  return { folder: dirname(file), data: asMapping(source.value) };
}

/** From the first file that has the name, with its paths taken from that file's folder. */
function entry(files: ConfigFile[], kind: 'context' | 'cluster' | 'user', name: unknown): Mapping {
  for (const { folder, data } of files) {
    const named = [data[`${kind}s`] ?? []]
      .flat()
      .map(asMapping)
      .find((one) => one.name === name);
    if (!named) continue;
    const found = { ...asMapping(named[kind]) };
    for (const key of PATH_KEYS) found[key] &&= resolve(folder, found[key] as string);
    const { command } = asMapping(found.exec);
    if (typeof command === 'string' && /[/\\]/.test(command))
      found.exec = { ...asMapping(found.exec), command: resolve(folder, command) };
    return found;
  }
  return {};
}

function load(config: KubeConfig, name: string): void {
  const listed = process.env.KUBECONFIG || undefined;
  const files = (listed?.split(delimiter) ?? [join(homedir(), '.kube', 'config')])
    .filter((file) => file && statSync(file, { throwIfNoEntry: false })?.isFile())
    .map(readConfig);
  // A pod's own service account, or on Windows the kubeconfig in WSL.
  if (!listed && files.length === 0) return void config.loadFromDefault();
  const context = entry(files, 'context', name);
  const [cluster, user] = [
    entry(files, 'cluster', context.cluster),
    entry(files, 'user', context.user),
  ];
  if (!cluster.server) return;
  if (!URL.canParse(cluster.server as string)) throw new Error("Its cluster's server is no URL.");
  if (user.tokenFile) user.token = readSmall(user.tokenFile as string).trim();
  const contexts = [{ name, context: { cluster: name, user: name } }];
  config.loadFromString(
    JSON.stringify({ contexts, clusters: [{ name, cluster }], users: [{ name, user }] }),
  );
}

export function loadConfig(context: string): KubeConfig {
  const config = new KubeConfig();
  try {
    load(config, context);
  } catch (error) {
    const message = `Your kubeconfig cannot be read: ${messageOf(error).split('\n')[0]}`;
    throw new StudioError('kubeconfig-invalid', message, 'Mend it, or point KUBECONFIG elsewhere.');
  }
  config.setCurrentContext(context);
  if (config.getCurrentCluster()) return config;
  throw new StudioError(
    'kubeconfig-invalid',
    `Your kubeconfig has no context "${context}" with a cluster.`,
    'Use one from `kubectl config get-contexts`, or point KUBECONFIG at the file that has it.',
  );
}
