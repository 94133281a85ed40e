import { StudioError } from '../../base/errors.ts';

/** A context's name may hold anything, slashes included, so the namespace is what follows the last. */
const ADDRESS = /^k8s:\/\/(.{1,253})\/([a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?)$/;

export const isClusterAddress = (address: string): boolean => address.startsWith('k8s://');

export function parseClusterAddress(address: string): { context: string; namespace: string } {
  const [, context, namespace] = ADDRESS.exec(address) ?? [];
  if (context && namespace) return { context, namespace };
  throw new StudioError(
    'engine-address-invalid',
    `"${address.slice(0, 300)}" is not the address of a cluster.`,
    'Write k8s://CONTEXT/NAMESPACE, with a context from `kubectl config get-contexts`.',
  );
}
