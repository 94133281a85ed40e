import { relative, sep } from 'node:path';
import { messageOf, StudioError } from '../../../base/errors.ts';
import { packTrees } from '../../../base/file-tree.ts';
import type { DockerfileBuild } from '../../images/dockerfile.ts';
import type { Reporter } from '../../run-context.ts';
import { statusOf } from '../engine/connect.ts';
import type { RunEngine } from '../engine/labels.ts';
import { homeId } from '../engine/labels.ts';
import { dial } from '../engine/streams.ts';
import type { BuildFailure } from './build-progress.ts';

/** Several users may share an engine, and each prunes only its own images. */
export const BUILT_FOR = 'range-studio.dockerfile.home';
/** Where a Dockerfile goes in the context, when it lies outside it. */
const BROUGHT_IN = '.range-studio.Dockerfile';

function startBuild(
  engine: RunEngine,
  reporter: Reporter,
  build: DockerfileBuild,
): Promise<NodeJS.ReadableStream> {
  const { tag, context, file, files, text, target, args } = build.dockerfile;
  const { docker, isPrivate } = engine;
  const within = relative(context, file).replaceAll(sep, '/');
  const isInContext = files.entries.some(({ path }) => path === within);
  const entries = files.entries.filter(({ path }) => path && path !== within);
  const name = isInContext ? within : BROUGHT_IN;
  // A private engine has no bridge.
  const networkmode = build.network ?? (isPrivate ? 'host' : 'default');
  return dial(docker, {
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
    abortSignal: reporter.signal,
    statusCodes: { 200: true, 400: 'bad parameter', 500: 'server error' },
  });
}

export async function buildDockerfile(
  engine: RunEngine,
  reporter: Reporter,
  build: DockerfileBuild,
): Promise<void> {
  const { guest, file } = build.dockerfile;
  const { followBuild } = await import('./build-progress.ts');
  let tail = '';
  const log = (text: string): void => {
    tail = (tail + text).slice(-2000);
    reporter.emit({ type: 'log', source: 'image', name: guest, text });
  };
  const failure: BuildFailure | undefined = await startBuild(engine, reporter, build).then(
    (progress) => followBuild(progress, build.dockerfile, log),
    (error: unknown) => {
      if (!statusOf(error)) throw error;
      return { message: messageOf(error).replace(/^\(HTTP code.*? - /, ''), line: undefined };
    },
  );
  reporter.signal.throwIfAborted();
  if (!failure) return;
  const line = failure.line ?? (Number(/\bline (\d+):/.exec(failure.message)?.[1]) || undefined);
  const offline = build.network === 'none' ? ' Its steps had no way out of this machine.' : '';
  throw new StudioError(
    'dockerfile-failed',
    `${file}${line ? `:${line}` : ''}: The image of "${guest}" could not be built: ${failure.message.trim().slice(0, 500)}`,
    `Read the log, mend the Dockerfile, and build again.${offline}`,
    { details: { guest, file, line, log_tail: tail } },
  );
}
