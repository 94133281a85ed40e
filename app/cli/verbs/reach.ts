import type { Command } from '@commander-js/extra-typings';
import { formatService } from '../../../core/base/service.ts';
import type { Hop } from '../../../core/model/plan/path.ts';
import { planRange } from '../../../core/model/plan/plan.ts';
import { accessBetween, type Reach, reach } from '../../../core/model/plan/reach.ts';
import type { Plan } from '../../../core/model/plan/types.ts';
import { loadRange } from '../../../core/storage/range/load.ts';
import { print, printJson, table } from '../../output/print.ts';

function hopsText(hops: Hop[]): string {
  const last = hops.length - 1;
  return hops
    .map(({ guest, out }, at) => (out && at < last ? `${guest} -[${out.network}]-> ` : guest))
    .join('');
}

function reachJson({ allowed, service, ...rest }: Reach): object {
  return { allowed, service: formatService(service), ...rest };
}

function reachText(answer: Reach): string {
  const { allowed, from, to, address, service, explanation, hops, reply_hops } = answer;
  const verdict = allowed ? '✓ allowed' : '✗ denied';
  return [
    `${verdict}  ${from} -> ${to} (${address})  ${formatService(service)}`,
    `  because  ${explanation}`,
    `  request  ${hopsText(hops)}`,
    ...(reply_hops.length > 0 ? [`  reply    ${hopsText(reply_hops)}`] : []),
  ].join('\n');
}

/** Every ordered pair of guests, narrowed to `from` and `to` where they are given. */
function printMatrix(
  plan: Plan,
  from: string | undefined,
  to: string | undefined,
  json: boolean,
): void {
  const names = plan.guests.map(({ name }) => name);
  const pairs = (from === undefined ? names : [from]).flatMap((sender) =>
    (to === undefined ? names.filter((name) => name !== sender) : [to]).map((target) => {
      const { allowed, summary, deciding } = accessBetween(plan, sender, target);
      const services = allowed.map(({ service, address, rule }) => ({
        service: formatService(service),
        address,
        rule,
      }));
      const explanation = [...new Set(deciding.map((answer) => answer.explanation))].join('; ');
      return { from: sender, to: target, summary, services, explanation };
    }),
  );
  if (json) printJson({ pairs });
  else {
    const rows = pairs.map((pair) => [pair.from, pair.to, pair.summary, pair.explanation]);
    print(table([['FROM', 'TO', 'ALLOWED', 'BECAUSE'], ...rows]));
  }
}

export function register(program: Command): void {
  program
    .command('reach')
    .description('say who can reach whom, and which rule or missing route decides')
    .argument('[path]', 'a range folder or definition file', '.')
    .argument('[from]', 'a guest; omitted, every guest')
    .argument('[to]', 'a guest; omitted, every other guest')
    .argument('[service]', 'icmp, tcp/22 or udp/5000-5100; omitted, list all that are allowed')
    .option('--live <project>', 'try the flows in that running range too; the path may be left out')
    .option('--json', 'print JSON')
    .action(async (path, from, to, service, { live, json = false }, command) => {
      if (live) return (await import('../live-reach.ts')).printLiveReach(live, command.args, json);
      const { range, challenges, studio } = await loadRange(path);
      const plan = planRange(range, { challenges, containers: studio.containers });
      if (from === undefined || to === undefined || service === undefined) {
        printMatrix(plan, from, to, json);
        return;
      }
      const answer = reach(plan, from, to, service);
      if (json) printJson(reachJson(answer));
      else print(reachText(answer));
    });
}
