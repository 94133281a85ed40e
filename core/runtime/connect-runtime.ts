import { isClusterAddress } from './cluster/address.ts';
import type { DockerRuntime } from './docker/docker-runtime.ts';
import type { Engine } from './docker/engine/connect.ts';
import { connectEngine, connectEngineAt, findEngine } from './docker/engine/connect.ts';
import type { RunHolder } from './runtime.ts';

/** Only the verbs that need an engine pay for loading the code that drives one. */
async function runtimeOn(engine: Engine): Promise<DockerRuntime> {
  return new (await import('./docker/docker-runtime.ts')).DockerRuntime(engine);
}

/** The user's engine, else a private one, started if this user may. Or the one that a run used. */
export async function connectRuntime(address?: string): Promise<DockerRuntime> {
  return runtimeOn(await (address ? connectEngineAt(address) : connectEngine()));
}

/** The engine or cluster that has a run. */
export async function connectHolder(address: string): Promise<RunHolder> {
  if (!isClusterAddress(address)) return connectRuntime(address);
  return (await import('./cluster/cluster.ts')).Cluster.at(address);
}

/** Undefined when no engine is running. It starts nothing, here or in the cloud. */
export async function findRuntime(): Promise<DockerRuntime | undefined> {
  const engine = await findEngine();
  return engine && runtimeOn(engine);
}
