/** What can be done about the engine's kernel depends on whose it is. */
import type { Check } from '../../check.ts';
import type { Engine } from './connect.ts';

type Remedy = Pick<Check, 'fix' | 'advice'>;
type Described = Pick<Engine, 'address' | 'info'>;

/** Its machine is a VM that Docker Desktop makes anew at each start. */
export const isDockerDesktop = ({ info }: Described): boolean =>
  /Docker Desktop/.test(info.OperatingSystem ?? '');

export function sharesOurKernel(engine: Described): boolean {
  const isLocal = process.platform === 'linux' && engine.address.startsWith('unix:');
  return isLocal && !isDockerDesktop(engine);
}

/** A `fix` is run on this machine, so a command for another is only advice. */
export function onEngineHost(engine: Described, command: string): Remedy {
  if (sharesOurKernel(engine)) return { fix: command };
  return { advice: `Run \`${command}\` on the engine's machine.` };
}

export function kernelRemedy(engine: Described, modules: string): Remedy {
  if (/microsoft/i.test(engine.info.KernelVersion))
    return { advice: 'On Windows, run `wsl --update` and `wsl --shutdown` for a newer kernel.' };
  if (isDockerDesktop(engine)) return { advice: 'Update Docker Desktop for a newer kernel.' };
  return onEngineHost(engine, `sudo modprobe -a ${modules}`);
}

export function portFilterRemedy(engine: Described): Remedy {
  return kernelRemedy(engine, 'nf_tables');
}
