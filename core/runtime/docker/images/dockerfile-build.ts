import { relative, sep } from 'node:path';
import { messageOf, StudioError } from '../../../base/errors.ts';
import { packTrees } from '../../../base/file-tree.ts';
import { setting } from '../../../base/settings.ts';
import type { LoadedRange } from '../../../storage/range/load.ts';
import type { GuestContainers } from '../../guest-containers.ts';
import type { Dockerfile } from '../../images/dockerfile.ts';
import type { RunContext } from '../../run-context.ts';
import { statusOf } from '../engine/connect.ts';
import { homeId } from '../engine/labels.ts';
import type { BuildFailure } from './build-progress.ts';

export interface DockerfileJob {
  dockerfile: Dockerfile;
  /** A Docker network, or `none`. Omitted, the engine's usual way out. */
  network: string | undefined;
}

/** Several users may share an engine, and each prunes only its own images. */
export const BUILT_FOR = 'range-studio.dockerfile.home';
/** Where a Dockerfile goes in the context, when it lies outside it. */
const BROUGHT_IN = '.range-studio.Dockerfile';

/** By tag. Their steps have the way out that recipes have. */
export function dockerfileBuilds(
  { loaded, containers }: { loaded: LoadedRange; containers: GuestContainers },
  uplinkNetwork = setting('UPLINK_NETWORK'),
): Map<string, DockerfileJob> {
  const network = loaded.studio.build?.egress === false ? 'none' : uplinkNetwork;
  const dockerfiles = [...containers.values()].flatMap(({ dockerfile }) => dockerfile ?? []);
  return new Map(dockerfiles.map((dockerfile) => [dockerfile.tag, { dockerfile, network }]));
}

function startBuild(place: RunContext, job: DockerfileJob): Promise<NodeJS.ReadableStream> {
  const { tag, context, file, files, text, target, args } = job.dockerfile;
  const { docker, isPrivate } = place.engine;
  const within = relative(context, file).replaceAll(sep, '/');
  const isInContext = files.entries.some(({ path }) => path === within);
  const entries = files.entries.filter(({ path }) => path && path !== within);
  const name = isInContext ? within : BROUGHT_IN;
  // A private engine has no bridge.
  const networkmode = job.network ?? (isPrivate ? 'host' : 'default');
  const request = {
    path: '/build?',
    method: 'POST',
    // dockerode's own call would open a gRPC session, which a build from a tar file does not need.
    options: {
      t: tag,
      dockerfile: name,
      networkmode,
      buildargs: { ...args },
      labels: { [BUILT_FOR]: homeId() },
      forcerm: true,
      ...(target && { target }),
      // BuildKit cannot join a network of the user's.
      version: ['none', 'host', 'default'].includes(networkmode) ? '2' : '1',
    },
    file: packTrees([
      { header: { name }, text },
      { header: { name: '' }, tree: { ...files, entries } },
    ]),
    abortSignal: place.signal,
    isStream: true,
    statusCodes: { 200: true, 400: 'bad parameter', 500: 'server error' },
  };
  return new Promise((resolve, reject) =>
    docker.modem.dial(request, (error: unknown, progress: unknown) =>
      error ? reject(error) : resolve(progress as NodeJS.ReadableStream),
    ),
  );
}

export async function buildDockerfile(place: RunContext, job: DockerfileJob): Promise<void> {
  const { guest, file } = job.dockerfile;
  const { followBuild } = await import('./build-progress.ts');
  let tail = '';
  const log = (text: string): void => {
    tail = (tail + text).slice(-2000);
    place.emit({ type: 'log', source: 'image', name: guest, text });
  };
  const failure: BuildFailure | undefined = await startBuild(place, job).then(
    (progress) => followBuild(progress, job.dockerfile, log),
    (error: unknown) => {
      if (!statusOf(error)) throw error;
      return { message: messageOf(error).replace(/^\(HTTP code.*? - /, ''), line: undefined };
    },
  );
  place.signal.throwIfAborted();
  if (!failure) return;
  const line = failure.line ?? (Number(/\bline (\d+):/.exec(failure.message)?.[1]) || undefined);
  const offline = job.network === 'none' ? ' Its steps had no way out of this machine.' : '';
  throw new StudioError(
    'dockerfile-failed',
    `${file}${line ? `:${line}` : ''}: The image of "${guest}" could not be built: ${failure.message.trim().slice(0, 500)}`,
    `Read the log, mend the Dockerfile, and build again.${offline}`,
    { details: { guest, file, line, log_tail: tail } },
  );
}
