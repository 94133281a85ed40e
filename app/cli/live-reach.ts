import { StudioError } from '../../core/base/errors.ts';
import { parseService } from '../../core/base/service.ts';
import type { ProvenFlow } from '../../core/format/run/events.ts';
import type { Proof } from '../../core/runtime/prove-reach.ts';
import { loadRange } from '../../core/storage/range/load.ts';
import { print, printJson, table } from '../output/print.ts';
import { withRun } from '../runs/attach.ts';
import { resumeAtStart } from './launcher.ts';

const word = (allowed: boolean): string => (allowed ? 'allowed' : 'denied');

function proofText({ flows, untested }: Proof, disagreements: ProvenFlow[]): string {
  const allowed = flows.filter(({ observed }) => observed).length;
  const tried = `${flows.length} flows tried: ${allowed} answered, ${flows.length - allowed} not.`;
  const skipped = untested.map(
    ({ to, service }) =>
      `Not tried: ${service} on ${to}, where a program holds the port, or the guest is opaque or has ended.`,
  );
  if (disagreements.length === 0)
    return [...skipped, `✓ ${tried} All agree with the plan.`].join('\n');
  const rows = disagreements.map(({ from, to, service, predicted, observed }) => [
    from,
    to,
    service,
    word(predicted),
    word(observed),
  ]);
  const verdict = `✗ ${tried} ${disagreements.length} disagree with the plan.`;
  return [table([['FROM', 'TO', 'SERVICE', 'PLAN', 'LIVE'], ...rows]), ...skipped, verdict].join(
    '\n',
  );
}

/** The running range has its own plan, so a leading path is accepted and not needed. */
async function withoutPath(args: string[]): Promise<string[]> {
  const [first] = args;
  const isPath =
    first !== undefined &&
    (args.length === 4 || (await loadRange(first).then(Boolean, () => false)));
  return isPath ? args.slice(1) : args;
}

export async function printLiveReach(
  project: string,
  args: string[],
  json: boolean,
): Promise<void> {
  const [from, to, serviceText] = await withoutPath(args);
  const service = serviceText === undefined ? undefined : parseService(serviceText);
  if (serviceText !== undefined && !service) {
    throw new StudioError(
      'invalid-service',
      `"${serviceText}" is not a service.`,
      'Write icmp, tcp/22 or udp/53.',
    );
  }
  const scope = { from, to, services: service && [service] };
  await resumeAtStart();
  const proof = await withRun(project, (owner) => owner.proveReach(scope));
  const disagreements = proof.flows.filter(({ predicted, observed }) => predicted !== observed);
  const allowed = service && { allowed: proof.flows[0]?.observed ?? null };
  if (json) printJson({ ok: disagreements.length === 0, ...allowed, disagreements, ...proof });
  else print(proofText(proof, disagreements));
  if (disagreements.length > 0) process.exitCode = 1;
}
