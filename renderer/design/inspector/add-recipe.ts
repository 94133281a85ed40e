import type { Loc } from '../../../core/model/definition/diagnostics.ts';
import { assignment, type Change } from '../../../core/model/edit/change.ts';
import { textAt } from '../../../core/model/edit/outline.ts';
import { toast } from '../../ui/index.ts';
import { changeRange, currentOutline } from '../state/editing.ts';

/** The shipped recipes whose package is in `debian-server` and not in `debian`. */
const SERVER_RECIPES = new Set([
  'dns-zone',
  'file-share',
  'log-collector',
  'log-forwarding',
  'nginx',
  'postgresql',
  'redis',
]);

/** Appends a step to the guest's list at `loc`. An isolated guest could not download a server. */
export function addRecipe(loc: Loc, { name, origin }: { name: string; origin: string }): void {
  const step: Change = { op: 'insert', loc, values: [{ recipe: name }] };
  const image = [...loc.slice(0, -1), 'image'];
  const lacksPackage =
    origin === 'shipped' &&
    SERVER_RECIPES.has(name) &&
    textAt(currentOutline().data, image) === 'debian';
  if (!lacksPackage) changeRange(step);
  else if (changeRange(step, assignment(image, 'debian-server')))
    toast(`The image is now debian-server, so that ${name} needs no download.`, { tone: 'info' });
}
