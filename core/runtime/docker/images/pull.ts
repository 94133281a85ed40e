import { createInterface } from 'node:readline';
import { messageOf, StudioError } from '../../../base/errors.ts';
import { setting } from '../../../base/settings.ts';
import type { Reporter } from '../../run-context.ts';
import type { RunEngine } from '../engine/labels.ts';

interface Update {
  id?: string;
  status?: string;
  /** API 1.48 deprecates it for `errorDetail`. */
  error?: string;
  errorDetail?: { message?: string };
  progressDetail?: { current?: number };
}

/** Reads the engine's progress lines to their end. It reports a failure there, not by status. */
export async function followProgress(
  progress: NodeJS.ReadableStream,
  log: (text: string) => void,
): Promise<void> {
  for await (const line of createInterface({ input: progress })) {
    if (!line.trim()) continue;
    const { id = '', status, error, errorDetail, progressDetail }: Update = JSON.parse(line);
    if (error || errorDetail) throw new Error(errorDetail?.message ?? error);
    if (status && !progressDetail?.current) log(`${id} ${status}\n`.trimStart());
  }
}

export async function pullImage(
  engine: RunEngine,
  reporter: Reporter,
  name: string,
  reference: string,
  standIn = `To use a catalog image in its place, pass \`--image ${name}=debian\` or list it under \`images\` in range.studio.yaml.`,
): Promise<void> {
  if (setting('NEVER_PULL')) {
    throw new StudioError(
      'image-not-in-cache',
      `The engine has no image "${reference}", and RANGE_STUDIO_NEVER_PULL forbids fetching it.`,
      `Load it into the engine, or unset that. ${standIn}`,
    );
  }
  // With no tag, the engine would fetch every tag of the repository.
  const tagged = /[:@][^/]*$/.test(reference) ? reference : `${reference}:latest`;
  try {
    const progress = await engine.docker.pull(tagged, { abortSignal: reporter.signal });
    await followProgress(progress, (text) =>
      reporter.emit({ type: 'log', source: 'image', name, text }),
    );
  } catch (error) {
    reporter.signal.throwIfAborted();
    throw new StudioError(
      'image-fetch-failed',
      `The image "${reference}" could not be fetched: ${messageOf(error).trim()}`,
      `Check its name and your connection; for a private registry, \`docker pull\` it first. ${standIn}`,
    );
  }
}
