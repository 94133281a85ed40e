import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { StartSessionResponse } from '@aws-sdk/client-ssm';
import { StudioError } from '../../base/errors.ts';
import { findProgram } from '../../base/processes.ts';
import { LEAVE_STOPPED } from '../../runtime/remote/ssh-command.ts';
import { unlessRefused, withAws } from './aws.ts';
import { commandFor, requireDevbox } from './devbox-store.ts';
import { patiently, requireInstance, type Say, startInstance, stateOf } from './instance.ts';

/** Named in place of the session, whose token would otherwise show in process listings. */
const SESSION_VARIABLE = 'AWS_SSM_START_SESSION_RESPONSE';

export function requirePlugin(): string {
  const plugin = findProgram('session-manager-plugin');
  if (plugin) return plugin;
  throw new StudioError(
    'devbox-plugin-missing',
    "SSH reaches a devbox through AWS's session-manager-plugin, which is not on PATH.",
    'Install the Session Manager plugin for the AWS CLI; on macOS, `brew install --cask session-manager-plugin`.',
  );
}

/** Joins stdin and stdout to the devbox's sshd, starting it if need be. Gives the exit status. */
export async function proxyToDevbox(name: string, say: Say): Promise<number> {
  const devbox = await requireDevbox(name);
  const plugin = requirePlugin();
  const { session, request, endpoint } = await withAws(devbox, async (aws) => {
    if (process.env[LEAVE_STOPPED] && /^stop/.test(stateOf(await requireInstance(aws, devbox)))) {
      const hint = `Start it with \`${commandFor(name, 'up')}\`.`;
      throw new StudioError('devbox-stopped', `The devbox "${name}" is stopped.`, hint);
    }
    const request = {
      Target: await startInstance(aws, devbox, say),
      DocumentName: 'AWS-StartSSHSession',
      Parameters: { portNumber: ['22'] },
    };
    let session: StartSessionResponse | undefined;
    // Its agent connects some time after it boots.
    const begin = async (): Promise<boolean> => {
      session = await unlessRefused(/^TargetNotConnected/, aws.ssm.startSession(request));
      return session !== undefined;
    };
    await patiently(devbox, () => 'reach Session Manager', begin);
    const { endpointProvider } = aws.ssm.config;
    const { url } = endpointProvider({ Region: aws.region, UseFIPS: false, UseDualStack: false });
    const { AWS_ENDPOINT_URL_SSM, AWS_ENDPOINT_URL } = process.env;
    return { session, request, endpoint: AWS_ENDPOINT_URL_SSM || AWS_ENDPOINT_URL || url.origin };
  });
  const { SessionId, TokenValue, StreamUrl } = session ?? {};
  const args = [SESSION_VARIABLE, devbox.region, 'StartSession', devbox.profile ?? ''];
  const child = spawn(plugin, [...args, JSON.stringify(request), endpoint], {
    stdio: 'inherit',
    env: {
      ...process.env,
      [SESSION_VARIABLE]: JSON.stringify({ SessionId, TokenValue, StreamUrl }),
    },
  });
  // ssh hangs up on its proxy when it is done.
  for (const signal of ['SIGHUP', 'SIGTERM'] as const)
    process.once(signal, () => child.kill(signal));
  const [status] = await once(child, 'exit');
  return status ?? 1;
}
