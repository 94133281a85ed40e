import { type Failure, StudioError, toFailure } from '../../../base/errors.ts';
import type { Remote } from '../../../format/machines.ts';
import { leasesOn } from '../../remote/leases-on.ts';
import { findEngine, firstEngine, isStopped, noEngineError } from './connect.ts';
import { candidateEndpoints, chosenCluster, type Endpoint } from './endpoints.ts';
import { lastLoss } from './link.ts';
import { mayStartPrivateEngine, stopPrivateEngine } from './private-engine.ts';

export interface EngineStatus {
  /**
   * `idle`: none is running, and one starts on first use. `lost`: a remote one was in use, and no
   * longer answers.
   */
  state: 'ready' | 'idle' | 'lost' | 'unavailable';
  summary: string;
  failure?: Failure;
}

const SILENCES = new Set([
  'remote-unreachable',
  'engine-unavailable',
  'engine-connection-lost',
  'cluster-unreachable',
]);

/** The name of an engine on another machine. */
function remoteName({ name, ssh, options }: Endpoint): string | undefined {
  const host = ssh?.host ?? options.host;
  return host && (name ?? host);
}

async function describeSilence(
  name: string,
  { address }: Pick<Endpoint, 'address'>,
  error: unknown,
): Promise<EngineStatus> {
  if (isStopped(error))
    return { state: 'idle', summary: `${name} is stopped, and starts on first run` };
  const failure = toFailure(error);
  if (SILENCES.has(failure.code) && (lastLoss(address) || (await leasesOn(address)).length > 0))
    return { state: 'lost', summary: `Connection to ${name} lost`, failure };
  return { state: 'unavailable', summary: `Cannot use ${name}`, failure };
}

async function describeCluster(remote: Remote): Promise<EngineStatus> {
  const { Cluster } = await import('../../cluster/cluster.ts');
  return Cluster.at(remote.address)
    .version()
    .then(
      (version) => ({
        state: 'ready',
        summary: `Kubernetes ${version.replace(/^v|[-+].*/g, '')} on ${remote.name}`,
      }),
      (error: unknown) => describeSilence(remote.name, remote, error),
    );
}

export async function describeEngine(): Promise<EngineStatus> {
  let endpoints: Endpoint[] = [];
  const remote = (): string | undefined => endpoints[0] && remoteName(endpoints[0]);
  try {
    const cluster = await chosenCluster();
    if (cluster) return await describeCluster(cluster);
    endpoints = await candidateEndpoints();
    const engine = await firstEngine(endpoints);
    if (engine) {
      const version = engine.info.ServerVersion.replace(/\+.*/, '');
      const place = remote() ? ` on ${remote()}` : engine.isPrivate ? ' (private)' : '';
      return { state: 'ready', summary: `Docker ${version}${place}` };
    }
    if (!(await mayStartPrivateEngine())) throw noEngineError();
    return { state: 'idle', summary: 'Engine starts on first run' };
  } catch (error) {
    const name = remote();
    if (name) return describeSilence(name, endpoints[0] as Endpoint, error);
    return { state: 'unavailable', summary: 'No engine', failure: toFailure(error) };
  }
}

/** False when none is running. */
export async function stopIdlePrivateEngine(): Promise<boolean> {
  const found = await findEngine();
  if (found?.isPrivate && (await found.docker.listContainers()).length > 0) {
    throw new StudioError(
      'engine-busy',
      'The private engine is running containers.',
      'Run `range-studio down --all` first.',
    );
  }
  return stopPrivateEngine();
}
