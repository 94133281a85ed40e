/** A VM's side of `reach --live`. Its network is its own kernel's, so the probe runs inside it. */

import { StudioError } from '../../../base/errors.ts';
import { within } from '../../../base/waiting.ts';
import type { Channel } from '../../channel/channel.ts';
import { BUSYBOX, GATE_FOLDER } from '../../channel/gate-tools.ts';
import { exec } from '../../channel/operations.ts';
import { boundedLines } from '../../channel/untrusted.ts';

const BUDGET_MS = 120_000;
const PROBE = [BUSYBOX, 'chroot', GATE_FOLDER, '/usr/bin/perl', '/boot/probe.pl'];

function probeFailed({ guest }: Channel): StudioError {
  const message = `The probe did not run in "${guest}".`;
  return new StudioError('channel-failed', message, 'Read its console, then restart it.', {
    details: { guest },
  });
}

/** Returns, with the ports that were busy, once it is answering. It goes on until the signal fires. */
export async function answerInVm(
  channel: Channel,
  args: string[],
  signal: AbortSignal,
): Promise<string[]> {
  const busy = new Set<string>();
  const ready = Promise.withResolvers<true>();
  const read = boundedLines((line) => {
    if (line === 'ready') ready.resolve(true);
    else if (/^busy (tcp|udp)\/\d{1,5}$/.test(line)) busy.add(line);
  });
  const ended = channel.run([...PROBE, ...args], { signal }, (_, bytes) => void read(bytes));
  const answer = await within(BUDGET_MS, Promise.race([ready.promise, ended]));
  if (answer !== true) throw probeFailed(channel);
  return [...busy];
}

/** The flows that were answered. */
export async function tryInVm(channel: Channel, args: string[]): Promise<string[]> {
  const { rc, stdout } = await exec(channel, [...PROBE, ...args], { budgetMs: BUDGET_MS });
  if (rc !== 0) throw probeFailed(channel);
  return stdout.toString().split('\n');
}
