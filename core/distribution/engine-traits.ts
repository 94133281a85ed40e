import type { Engine } from '../runtime/docker/engine/connect.ts';

const OCI_ARCHITECTURES: Record<string, string> = { x86_64: 'amd64', aarch64: 'arm64' };

export function architectureOf({ info }: Engine): string {
  return OCI_ARCHITECTURES[info.Architecture] ?? info.Architecture;
}

/** With that store an image's id is its manifest's digest, and a load needs every layer. */
export function usesContainerd({ info }: Engine): boolean {
  return (info.DriverStatus ?? []).some(([, value]) =>
    value.startsWith('io.containerd.snapshotter'),
  );
}
