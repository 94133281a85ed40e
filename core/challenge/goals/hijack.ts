import { randomBytes } from 'node:crypto';
import { StudioError } from '../../base/errors.ts';
import type { GoalOf } from '../../model/definition/goal-schema.ts';
import { FILE_BUDGET_MS } from '../../runtime/channel/channel.ts';
import { exec } from '../../runtime/channel/operations.ts';
import type { ArmedGoal, GoalContext } from '../armed-goal.ts';
import { bytesOf, causesOf, type Stream } from '../evidence.ts';
import { isGuestsDoing, unproven } from '../loss.ts';
import { achieved, failed, type Verdict } from '../verdict.ts';
import { PROCESS_NAME_LENGTH } from './lotl.ts';

const SEGFAULT = /\[\d{1,10}\]: segfault at ([0-9a-f]{1,16}) ip ([0-9a-f]{1,16})\b/g;
// The kernel reports a crash at level 6, and only while it traces exceptions.
const REPORT_CRASHES = `echo 7 >/proc/sys/kernel/printk &&
{ [ ! -e /proc/sys/debug/exception-trace ] || echo 1 >/proc/sys/debug/exception-trace; }`;

function showsCrash(log: string, service: string, address: bigint): boolean {
  const name = service.slice(0, PROCESS_NAME_LENGTH);
  return [...log.matchAll(SEGFAULT)].some(({ index, 1: at, 2: ip }) => {
    const start = index - name.length;
    const isService = log.endsWith(name, index) && !/[^\s\]]/.test(log.charAt(start - 1));
    return isService && [at, ip].some((hex) => BigInt(`0x${hex}`) === address);
  });
}

/** `dmesg` is undefined when the guest would not give it. */
export function hijackVerdict(
  { service }: GoalOf<'hijack'>,
  address: bigint,
  logs: { console: Stream; dmesg: string | undefined },
): Verdict {
  const printed = bytesOf(logs.console.chunks).toString('latin1');
  const sightings = [printed, logs.dmesg ?? ''].filter((log) => showsCrash(log, service, address));
  if (sightings.length > 0) {
    const reason = `The kernel reported that ${service} crashed at the address.`;
    return achieved(reason, { corroborated: sightings.length === 2 });
  }
  const { gaps } = logs.console;
  if (gaps.length > 0) {
    return unproven(`The console has a gap (${causesOf(gaps)}).`, isGuestsDoing(gaps));
  }
  if (logs.dmesg === undefined) return unproven("The guest's kernel log could not be read.", true);
  return failed(`The kernel reported no crash of ${service} at the address.`);
}

export async function armHijack(goal: GoalOf<'hijack'>, context: GoalContext): Promise<ArmedGoal> {
  const { range, plants, evidence, signal } = context;
  const run = (script: string): ReturnType<typeof exec> => {
    const { channel } = range.guest(goal.host);
    return exec(channel, channel.script(script), { budgetMs: FILE_BUDGET_MS, signal });
  };
  const { rc, stderr } = await run(REPORT_CRASHES);
  if (rc !== 0) {
    throw new StudioError(
      'goal-setup-failed',
      `The goal "${goal.id}" could not raise the console's log level: ${stderr.toString().trim()}`,
      `Let root write /proc/sys/kernel/printk on "${goal.host}".`,
      { details: { guest: goal.host } },
    );
  }
  // Aligned, since string functions round an address near the end of a page down before they read.
  const address = 0x5a0000000000n | (BigInt(randomBytes(4).readUInt32BE()) & 0xffffff00n);
  await plants.disclose(goal.id, `0x${address.toString(16)}`);
  return {
    async check() {
      const outcome = await run('dmesg').catch(() => undefined);
      await evidence.store();
      return hijackVerdict(goal, address, {
        console: await evidence.read(`console/${goal.host}`),
        dmesg: outcome?.rc === 0 ? outcome.stdout.toString('latin1') : undefined,
      });
    },
  };
}
