/** Work on disks, done in a container of the runner image that has no network and no host file. */

import type { Readable } from 'node:stream';
import type Docker from 'dockerode';
import { StudioError } from '../../../../base/errors.ts';
import { unlessAborted } from '../../../../base/waiting.ts';
import type { VmImage } from '../../../../format/build/vm-image.ts';
import { framedInput, UNFRAME } from '../../../channel/framed-input.ts';
import type { Reporter } from '../../../run-context.ts';
import type { Engine } from '../../engine/connect.ts';
import type { RunEngine } from '../../engine/labels.ts';
import { createHelper, type HelperSpec, startHelper } from '../../helpers/helper-container.ts';
import { commit } from '../commit.ts';
import { vmLabel } from './vm-image.ts';

export interface RunnerTask extends Pick<HelperSpec, 'image' | 'capabilities' | 'host'> {
  script: string;
  input?: Readable;
}

export interface RunnerResult {
  container: Docker.Container;
  ok: boolean;
  stdout: string;
  stderr: string;
}

const KEPT_CHARACTERS = 16_384;

export function requireVmArchitecture(engine: Engine): void {
  const { Architecture } = engine.info;
  if (Architecture === 'x86_64') return;
  throw new StudioError(
    'vm-architecture-not-supported',
    `VM guests need an x86-64 engine, and this one is ${Architecture}.`,
    'Use a remote x86-64 engine, or `--runtime container`.',
  );
}

/** Runs a script to its end, then lends its container to `use`. */
export async function inRunner<T>(
  engine: RunEngine,
  reporter: Reporter,
  { script, input, ...spec }: RunnerTask,
  use: (result: RunnerResult) => Promise<T> | T,
): Promise<T> {
  const inputFailed = new Promise<Error>((resolve) => input?.once('error', resolve));
  const argv = ['/bin/sh', '-ec', input ? `${UNFRAME} | {\n${script}\n}` : script];
  const container = await createHelper(engine, { role: 'vm-disk', argv, ...spec });
  try {
    const output = { stdout: '', stderr: '' };
    const helper = await startHelper(container, (name, bytes) => {
      output[name] = (output[name] + bytes.toString()).slice(-KEPT_CHARACTERS);
    });
    input?.pipe(framedInput(helper.stdin));
    const failure = await unlessAborted(Promise.race([helper.ended, inputFailed]), reporter.signal);
    if (failure) throw failure;
    const { StatusCode } = await container.wait();
    return await use({ container, ok: StatusCode === 0, ...output });
  } finally {
    input?.destroy();
    await container.remove({ force: true, v: true });
  }
}

export function commitVm(
  container: Docker.Container,
  tag: string,
  image: VmImage,
  labels: Record<string, string> = {},
): Promise<string> {
  return commit(container, tag, { Cmd: ['/bin/sh'], Labels: { ...labels, ...vmLabel(image) } });
}
