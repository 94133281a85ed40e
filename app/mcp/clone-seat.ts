import { StudioError } from '../../core/base/errors.ts';
import { briefOf, requireUntiered, seatedClones } from '../../core/engagement/clones/agents.ts';
import { execInClone } from '../../core/engagement/clones/exec.ts';
import { openCloneShell } from '../../core/engagement/clones/shell.ts';
import { type Engagement, requireEngagement } from '../../core/engagement/store.ts';
import { Excerpt } from '../output/excerpt.ts';
import { progress } from '../output/print.ts';
import { inProcessLauncher } from '../runs/attach.ts';
import type { Seat } from './seat.ts';

function refusal(approval: 'pending' | 'denied', request: string): StudioError {
  return approval === 'denied'
    ? new StudioError('approval-denied', 'The operator denied this command.', 'Do not run it.')
    : new StudioError(
        'approval-pending',
        `This command has not run: it needs the operator's approval (request ${request}).`,
        'Send exactly the same command later.',
      );
}

export async function cloneSeat(
  engagement: Engagement,
  options: { clones?: string[]; approvalWaitMs: number },
): Promise<Seat> {
  const { id } = engagement;
  const clones = await seatedClones(engagement, options.clones);
  const [first] = clones;
  const unjournalled = new Set<Promise<unknown>>();
  const hangUps = new Set<() => Promise<void>>();
  const journalled = <T>(work: Promise<T>): Promise<T> => {
    const forget = (): boolean => unjournalled.delete(work);
    unjournalled.add(work);
    work.then(forget, forget);
    return work;
  };

  // The scope is read for each call, so that defining it again binds an agent that is at work.
  const exec: Seat['exec'] = async (argv, budgetMs, { clone = first, signal, report }) => {
    const [stdout, stderr] = [new Excerpt(), new Excerpt()];
    const result = await execInClone(inProcessLauncher, await requireEngagement(id), clone, argv, {
      budgetMs,
      signal,
      keepsBackground: true,
      waitMs: options.approvalWaitMs,
      output: { stdout: stdout.writable(), stderr: stderr.writable() },
      onPending: (request) => {
        report(`Waiting for the operator to approve request ${request}.`);
        progress(`approval required: range-studio engagement approve ${id} ${request}`);
      },
    });
    if ('approval' in result) throw refusal(result.approval, result.request_id);
    return { ...result, stdout: stdout.text(), stderr: stderr.text() };
  };

  const openTerminal: Seat['openTerminal'] = async (name, size, { clone = first }) => {
    const shell = await openCloneShell(inProcessLauncher, await requireUntiered(id), clone, {
      ...size,
      session: name,
    });
    const { call, session } = shell;
    const ended = Promise.withResolvers<void>();
    const saved = journalled(ended.promise.then(shell.end));
    hangUps.add(shell.hangUp);
    async function* output(): AsyncGenerator<string> {
      try {
        const texts = await call(({ terminal }) => terminal.output({ session }));
        for await (const text of texts) {
          shell.record('o', text);
          yield text;
        }
      } finally {
        hangUps.delete(shell.hangUp);
        ended.resolve();
      }
    }
    return {
      output: output(),
      write: async (text) => {
        await requireUntiered(id);
        await call(({ terminal }) => terminal.write({ session, text }));
      },
      close: () => shell.hangUp().then(() => saved),
    };
  };

  return {
    brief: briefOf(engagement, clones),
    clones,
    ready: Promise.resolve(),
    exec: (...args) => journalled(exec(...args)),
    ...(engagement.scope.tiered.length === 0 && {
      openTerminal: (...args) => journalled(openTerminal(...args)),
    }),
    leave: async () => {
      // A terminal that was still opening is there only after the first round.
      while (unjournalled.size > 0) {
        await Promise.all([...hangUps].map((hangUp) => hangUp()));
        await Promise.race(unjournalled).catch(() => {});
      }
    },
  };
}
