import { Writable } from 'node:stream';
import { StudioError } from '../../core/base/errors.ts';
import { execInClone } from '../../core/engagement/clones/exec.ts';
import { openCloneShell } from '../../core/engagement/clones/shell.ts';
import { requireRunning } from '../../core/engagement/clones/states.ts';
import { type Engagement, requireEngagement } from '../../core/engagement/store.ts';
import { clonesOf } from '../../core/format/engagement.ts';
import { Excerpt } from '../output/excerpt.ts';
import { progress } from '../output/print.ts';
import { inProcessLauncher } from '../runs/attach.ts';
import type { Seat } from './seat.ts';

/** Those that its agents are placed on; else those that no link leads to, which are its targets. */
function agentsClones({ scope: { agents, manifest } }: Engagement): string[] {
  if (agents.length > 0) return [...new Set(agents.map(({ clone }) => clone))];
  const isTarget = (stem: string): boolean => (manifest.links ?? []).some(({ to }) => to === stem);
  return clonesOf(manifest).flatMap(({ name, stem }) => (isTarget(stem) ? [] : name));
}

function briefOf({ scope: { manifest, tiered } }: Engagement, clones: string[]): string {
  const stems = clonesOf(manifest).flatMap(({ name, stem }) => (clones.includes(name) ? stem : []));
  const links = (manifest.links ?? []).filter(({ from }) => stems.includes(from));
  return [
    `You are working on ${clones.join(', ')} in the engagement "${manifest.label}".`,
    `Authorization: ${manifest.authorization}`,
    ...links.map(
      ({ from, to, ports }) => `On ${from}, 127.0.0.1 leads to ${to} on TCP ${ports.join(', ')}.`,
    ),
    'Everything you do is journalled. Put what you want to hand over in ~/evidence.',
    ...(tiered.length > 0 ? ["Some commands wait for the operator's approval."] : []),
  ].join('\n');
}

function into(kept: Excerpt): Writable {
  return new Writable({
    write: (bytes, _, done) => {
      kept.add(bytes);
      done();
    },
  });
}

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
  const clones = options.clones ?? agentsClones(engagement);
  const [first] = clones;
  if (first === undefined) {
    const message = `Every clone of "${id}" is the target of a link.`;
    throw new StudioError('no-agent-clone', message, 'Name one with --clone.');
  }
  for (const name of clones) await requireRunning(engagement, name);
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
      output: { stdout: into(stdout), stderr: into(stderr) },
      onPending: (request) => {
        report(`Waiting for the operator to approve request ${request}.`);
        progress(`approval required: range-studio engagement approve ${id} ${request}`);
      },
    });
    if ('approval' in result) throw refusal(result.approval, result.request_id);
    return { ...result, stdout: stdout.text(), stderr: stderr.text() };
  };

  // Editing, history and completion mean that keystrokes never tell which command will run.
  const untiered = async (): Promise<Engagement> => {
    const current = await requireEngagement(id);
    if (current.scope.tiered.length === 0) return current;
    const message = 'Some commands now need approval, which a terminal would get around.';
    throw new StudioError('terminal-refused', message, 'Use `exec`.');
  };

  const openTerminal: Seat['openTerminal'] = async (name, size, { clone = first }) => {
    const shell = await openCloneShell(inProcessLauncher, await untiered(), clone, {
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
        await untiered();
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
