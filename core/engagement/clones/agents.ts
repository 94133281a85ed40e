/** What an agent is given in an engagement: its clones, its brief, and whether it may have a terminal. */

import { StudioError } from '../../base/errors.ts';
import { clonesOf } from '../../format/engagement.ts';
import { type Engagement, requireEngagement } from '../store.ts';
import { requireRunning } from './states.ts';

/** Those that its agents are placed on; else those that no link leads to, which are its targets. */
function agentsClones({ scope: { agents, manifest } }: Engagement): string[] {
  if (agents.length > 0) return [...new Set(agents.map(({ clone }) => clone))];
  const isTarget = (stem: string): boolean => (manifest.links ?? []).some(({ to }) => to === stem);
  return clonesOf(manifest).flatMap(({ name, stem }) => (isTarget(stem) ? [] : name));
}

export function briefOf({ scope: { manifest, tiered } }: Engagement, clones: string[]): string {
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

/** The clones that are named, or else the agents'. All of them are running. */
export async function seatedClones(
  engagement: Engagement,
  named?: string[],
): Promise<[string, ...string[]]> {
  const [first, ...others] = named ?? agentsClones(engagement);
  if (first === undefined) {
    const message = `Every clone of "${engagement.id}" is the target of a link.`;
    throw new StudioError('no-agent-clone', message, 'Name one with --clone.');
  }
  for (const name of [first, ...others]) await requireRunning(engagement, name);
  return [first, ...others];
}

/** For a terminal. Editing, history and completion mean that keystrokes never tell which command will run. */
export async function requireUntiered(id: string): Promise<Engagement> {
  const current = await requireEngagement(id);
  if (current.scope.tiered.length === 0) return current;
  const message = 'Some commands now need approval, which a terminal would get around.';
  throw new StudioError('terminal-refused', message, 'Use `exec`.');
}
