import type Docker from 'dockerode';
import type { ImageConfig } from '../../images/image.ts';
import { BLANK_LABELS } from '../engine/labels.ts';

/** Saves a container's files as an image that starts as `config` says, not as the container did. */
export async function commit(
  container: Docker.Container,
  tag: string | undefined,
  config: ImageConfig,
): Promise<string> {
  const [, repo, version] = /^(.*):(.*)$/.exec(tag ?? '') ?? [];
  const { Id } = await container.commit({
    _query: { container: container.id, ...(tag && { repo, tag: version }) },
    _body: {
      ...config,
      // Null would inherit the container's own entrypoint; an empty list does not.
      Entrypoint: config.Entrypoint ?? [],
      Labels: { ...config.Labels, ...BLANK_LABELS },
    },
  });
  return Id;
}
