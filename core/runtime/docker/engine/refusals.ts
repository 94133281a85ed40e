/** Why an engine cannot be used, and what to do about it. */
import { errnoOf, messageOf, StudioError } from '../../../base/errors.ts';
import { authoritiesFolder } from '../../../base/state-paths.ts';
import type { Endpoint } from './endpoints.ts';

export function requireUsable(
  address: string,
  info: { SecurityOptions?: string[]; OSType: string },
): void {
  if (info.SecurityOptions?.includes('name=rootless')) {
    throw new StudioError(
      'engine-rootless',
      `The Docker engine at ${address} is rootless, and cannot wire a range's network.`,
      'Use a rootful engine: `sudo systemctl start docker && docker context use default`.',
      { details: { fix: 'sudo systemctl start docker && docker context use default' } },
    );
  }
  if (info.SecurityOptions?.includes('name=userns')) {
    throw new StudioError(
      'engine-userns-remap',
      `The Docker engine at ${address} remaps users, and cannot wire a range's network.`,
      'Use an engine with no "userns-remap" in its daemon.json.',
    );
  }
  if (info.OSType !== 'linux') {
    throw new StudioError(
      'engine-not-linux',
      `The Docker engine at ${address} runs ${info.OSType} containers.`,
      'Switch it to Linux containers.',
    );
  }
}

function explainTls(address: string, error: unknown): StudioError | undefined {
  const hint = `Put its authority's ca.pem, with your cert.pem and key.pem, in the folder that DOCKER_CERT_PATH names, or in its Docker context. An authority alone may go in ${authoritiesFolder()}.`;
  const refusal = (problem: string): StudioError =>
    new StudioError('engine-unavailable', `The Docker engine at ${address} ${problem}.`, hint);
  const [code, message] = [errnoOf(error) ?? '', messageOf(error)];
  if (/alert (bad certificate|certificate|unknown ca)/.test(message))
    return refusal('did not accept your certificate');
  if (/CERT|SIGNATURE/.test(code))
    return refusal(`has a certificate that is not trusted (${message.split(';')[0]})`);
  if (/HTTP request to an HTTPS server/.test(message)) return refusal('takes only TLS');
  return undefined;
}

/** Undefined for an engine that nobody named, and that is simply not there. */
export function explainFailure(
  { address, chosenBy, ssh }: Endpoint,
  error: unknown,
): StudioError | undefined {
  if (error instanceof StudioError) return error;
  if (errnoOf(error) === 'EACCES') {
    return new StudioError(
      'engine-permission-denied',
      `Your user may not use the Docker engine at ${address}.`,
      'Run `sudo usermod -aG docker $USER`, then log out and in again.',
      { details: { fix: 'sudo usermod -aG docker "$USER"' } },
    );
  }
  if (!chosenBy) return undefined;
  const tlsFailure = explainTls(address, error);
  if (tlsFailure) return tlsFailure;
  const message = `${chosenBy} names ${address}, where no Docker engine answers (${messageOf(error)}).`;
  if (ssh) {
    const hint = 'Start Docker there, and check that its sshd allows forwarding.';
    return new StudioError('engine-unavailable', message, hint);
  }
  return new StudioError(
    'engine-unavailable',
    message,
    'Start that engine, or name another. Designing, replaying and verifying need none.',
    { details: { fix: 'unset DOCKER_HOST DOCKER_CONTEXT; docker context use default' } },
  );
}
