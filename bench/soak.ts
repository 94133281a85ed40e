/** Keeps a run busy with traffic, commands, terminals and restarts, and watches its owner's memory. */
import { setTimeout as delay } from 'node:timers/promises';
import { closeConnections, withRun } from '../app/runs/attach.ts';
import { rangeOracle } from '../app/runs/oracle.ts';
import { median, megabytes, residentBytes, secondsSince } from './measure.ts';
import { type Running, smallRange, whileUp } from './small-range.ts';

const MINUTES = 20;
const ROUNDS_PER_RESTART = 10;
const range = smallRange(4, 1);

async function typeInTerminal(project: string): Promise<void> {
  await withRun(project, async ({ terminal }) => {
    const { session } = await terminal.open({ cols: 100, rows: 30 });
    const output = await terminal.output({ session });
    await terminal.write({ session, text: 'seq 20000; exit\n' });
    for await (const _ of output);
  });
}

async function soak({ project, owner_pid }: Running): Promise<void> {
  const oracle = await rangeOracle(project);
  const run = async (guest: string, script: string): Promise<void> => {
    const { rc, stderr } = await oracle.exec(guest, ['sh', '-c', script]);
    if (rc !== 0) throw new Error(`"${script}" failed on ${guest}: ${stderr}`);
  };
  await run('guest-1', 'setsid socat -u TCP-LISTEN:9,fork /dev/null >/dev/null 2>&1 &');
  const minutes = Array.from({ length: MINUTES }, (): number[] => []);
  const started = performance.now();
  let rounds = 0;
  for (
    let samples = minutes[0];
    samples;
    samples = minutes[Math.floor(secondsSince(started) / 60)]
  ) {
    await run(
      'attacker',
      `head -c 300000 /dev/urandom | socat -u - TCP:${range.guests[1]?.ip}:9,retry=5`,
    );
    await typeInTerminal(project);
    if (++rounds % ROUNDS_PER_RESTART === 0)
      await withRun(project, (owner) => owner.restartGuest({ guest: 'guest-2' }));
    samples.push(residentBytes(owner_pid, 'VmRSS'));
    await delay(1000);
  }
  console.log(`${rounds} rounds, and ${Math.floor(rounds / ROUNDS_PER_RESTART)} restarts.`);
  console.log(`The owner, minute by minute: ${minutes.map(median).map(megabytes).join(', ')}.`);
}

const { badges } = await whileUp(range, soak).finally(closeConnections);
console.log(`The record: ${Object.values(badges).join(', ')}.`);
