/** The Job that holds one run: its owner, and an engine of its own. */
import type { V1Job, V1Toleration } from '@kubernetes/client-node';
import { StudioError } from '../../base/errors.ts';
import { sha256 } from '../../base/sha256.ts';
import { type ClusterSettings, LABEL_KEY, LABEL_VALUE } from '../../format/machines.ts';
import { METADATA_BLOCKS, PRIVATE_BLOCKS } from '../../model/plan/private-addresses.ts';
import { OWNER_PROGRAM } from '../images/owner-program.ts';

export const CONTAINER = 'range';
export const POD_LABEL = {
  app: 'app.kubernetes.io/name',
  /** The Job's name. */
  run: 'range-studio/run',
  /** The process that submitted it, so that each watches only its own. */
  client: 'range-studio/client',
  uplink: 'range-studio/uplink',
} as const;
export const APP = 'range-studio';
/** Where a cluster keeps its API, its nodes and its other pods. */
export const CLOSED_BLOCKS = [...METADATA_BLOCKS, ...PRIVATE_BLOCKS];

/** For the engine, the owner with its buffers, and the helpers. */
const OWN = { memoryMb: 768, cpus: 2, requestedMillicpus: 100, requestedDiskGib: 1 };
/** Guests mostly wait, so each of their processors reserves only this. */
const MILLICPUS_PER_GUEST_CPU = 100;
/** Long enough for a client to read why it ended. */
const KEEP_FINISHED_S = 3600;
const TOLERATION = /^([^=:\s]+)(?:=([^=:\s]*))?(?::(NoSchedule|PreferNoSchedule|NoExecute))?$/;

export interface PodOrder {
  runId: string;
  /** By digest. */
  image: string;
  architecture: string;
  /** Of the guests together. */
  cpus: number;
  memoryMb: number;
  hasUplink: boolean;
  /** After which the cluster removes it, whatever state it is in. */
  lifetimeSeconds: number;
  settings: ClusterSettings;
}

/** A label's value may have 63 characters, and a pod's name is this with a suffix. */
export function jobName(runId: string): string {
  const readable = runId.toLowerCase().replace(/[^a-z0-9]+/g, '-');
  return `range-${readable.slice(0, 36).replace(/^-|-$/g, '')}-${sha256(runId).slice(0, 12)}`;
}

export function parseToleration(text: string): V1Toleration {
  const [, key, value, effect] = TOLERATION.exec(text) ?? [];
  if (key && LABEL_KEY.test(key) && LABEL_VALUE.test(value ?? ''))
    return { key, operator: value === undefined ? 'Exists' : 'Equal', value, effect };
  throw new StudioError(
    'invalid-input',
    `"${text.slice(0, 300)}" is not a toleration.`,
    'Write it as the taint is written: KEY[=VALUE][:EFFECT], such as ranges=true:NoSchedule.',
  );
}

export function jobFor(order: PodOrder, client: string, apiAddresses: string[]): V1Job {
  const { runId, cpus, hasUplink, settings } = order;
  const name = jobName(runId);
  const labels = {
    [POD_LABEL.app]: APP,
    [POD_LABEL.run]: name,
    [POD_LABEL.client]: client,
    [POD_LABEL.uplink]: String(hasUplink),
  };
  const memory = `${order.memoryMb + OWN.memoryMb}Mi`;
  const requests = {
    memory,
    cpu: `${Math.ceil(cpus * MILLICPUS_PER_GUEST_CPU) + OWN.requestedMillicpus}m`,
    'ephemeral-storage': `${OWN.requestedDiskGib}Gi`,
  };
  const container = {
    name: CONTAINER,
    image: order.image,
    command: [...OWNER_PROGRAM.podArgv, ...OWNER_PROGRAM.argv, runId, 'in-pod'],
    env: hasUplink
      ? [
          { name: 'CLOSED_BLOCKS', value: CLOSED_BLOCKS.join(', ') },
          { name: 'API_ADDRESSES', value: apiAddresses.join(' ') },
        ]
      : [],
    resources: { requests, limits: { memory, cpu: String(cpus + OWN.cpus) } },
    securityContext: { privileged: true },
    terminationMessagePolicy: 'FallbackToLogsOnError',
    // On the container's own root the engine could not stack layers.
    volumeMounts: [{ name: 'engine', mountPath: '/var/lib/docker' }],
  };
  return {
    metadata: { name, labels },
    spec: {
      // A second try is a new attempt, which the eval must show.
      backoffLimit: 0,
      activeDeadlineSeconds: Math.ceil(order.lifetimeSeconds),
      ttlSecondsAfterFinished: KEEP_FINISHED_S,
      template: {
        metadata: {
          labels,
          annotations: { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false' },
        },
        spec: {
          restartPolicy: 'Never',
          automountServiceAccountToken: false,
          enableServiceLinks: false,
          // The node's resolver, which knows none of the cluster's names.
          dnsPolicy: 'Default',
          terminationGracePeriodSeconds: 5,
          runtimeClassName: settings.runtime_class,
          nodeSelector: {
            'kubernetes.io/os': 'linux',
            'kubernetes.io/arch': order.architecture,
            ...settings.node_selector,
          },
          tolerations: settings.tolerations?.map(parseToleration),
          imagePullSecrets: settings.pull_secret ? [{ name: settings.pull_secret }] : undefined,
          containers: [container],
          volumes: [{ name: 'engine', emptyDir: {} }],
        },
      },
    },
  };
}
