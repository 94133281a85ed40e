import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { startRegistry } from '../../core/distribution/testing/registry.ts';
import { manifestsFor } from '../../core/runtime/cluster/access.ts';
import { startCluster } from '../../core/runtime/cluster/testing/node.ts';
import { studio } from '../measure.ts';

export const NAMESPACE = 'ranges';

export type TestCluster = Awaited<ReturnType<typeof startCluster>>;

/** A verb's JSON. It must not block, since the way to the cluster leads through this process. */
export async function ask<T>(...args: string[]): Promise<T> {
  const [program = '', ...argv] = studio(...args, '--json');
  return JSON.parse((await promisify(execFile)(program, argv)).stdout);
}

/** Runs `work` with the remote `lab`: the tests' cluster, with its real node or with none. */
export async function withCluster(
  { hasNode }: { hasNode: boolean },
  work: (cluster: TestCluster) => Promise<void>,
): Promise<void> {
  const registry = await startRegistry();
  let cluster: TestCluster | undefined;
  try {
    cluster = await startCluster(hasNode ? registry.port : undefined);
    process.env.KUBECONFIG = cluster.kubeconfig;
    for (const manifest of manifestsFor(NAMESPACE, ['evaluator']))
      await cluster.objects.create(manifest);
    await ask('remote', 'add', 'lab', `k8s://evaluator/${NAMESPACE}`);
    await ask('remote', 'runner', 'lab', '--to', `http://${registry.host}/pods`);
    await work(cluster);
  } finally {
    await Promise.all([cluster?.stop(), registry.stop()]);
  }
}
