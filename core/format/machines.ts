/** The other machines on which a user runs ranges. */
import { z } from 'zod';

export const LABEL_KEY = /^([a-z0-9][a-z0-9.-]{0,252}\/)?[a-zA-Z0-9]([\w.-]{0,61}[a-zA-Z0-9])?$/;
export const LABEL_VALUE = /^([a-zA-Z0-9]([\w.-]{0,61}[a-zA-Z0-9])?)?$/;

const kubernetesName = z.string().regex(/^[a-z0-9][a-z0-9.-]{0,252}$/);

export const clusterSettingsSchema = z
  .object({
    /** Where the pods' images go. */
    registry: z.string(),
    /** The remote or Docker context that builds, in place of Docker's usual engine. */
    build_on: z.string(),
    runtime_class: kubernetesName,
    node_selector: z.record(z.string().regex(LABEL_KEY), z.string().regex(LABEL_VALUE)),
    tolerations: z.array(z.string().max(400)).max(100),
    pull_secret: kubernetesName,
  })
  .partial();

export type ClusterSettings = z.output<typeof clusterSettingsSchema>;

export const remoteStoreSchema = z.object({
  version: z.literal(1),
  /** A remote's or a Docker context's name. Null leaves the choice to Docker's own settings. */
  chosen: z.string().nullable(),
  remotes: z.array(
    z.object({
      name: z.string(),
      address: z.string(),
      kind: z.enum(['ssh', 'devbox', 'kubernetes']),
      cluster: clusterSettingsSchema.optional(),
    }),
  ),
});

export type RemoteStore = z.output<typeof remoteStoreSchema>;

export type Remote = RemoteStore['remotes'][number];

export const DEVBOX_NAME = /^[a-z0-9][a-z0-9-]{0,23}$/;

export const devboxSchema = z.object({
  version: z.literal(1),
  name: z.string().regex(DEVBOX_NAME),
  /** Names all of its AWS resources. Partly random, since an account may have many users. */
  resource: z.string().regex(/^range-studio-devbox-[a-z0-9-]+$/),
  account: z.string(),
  partition: z.string(),
  region: z.string(),
  profile: z.string().nullable(),
  instance_type: z.string(),
  nested_virtualization: z.boolean(),
  image: z.string(),
  root_device: z.string(),
  disk_gib: z.number(),
  idle_minutes: z.number(),
  vpc: z.string(),
  subnet: z.string(),
});

/** Saved before anything is created, so that an interrupted `up` can be finished or destroyed. */
export type Devbox = z.output<typeof devboxSchema>;
