import type { Loc } from '../../../core/model/definition/diagnostics.ts';
import { DOMAIN_RECIPES } from '../../../core/model/definition/domain.ts';
import type { Change } from '../../../core/model/edit/change.ts';
import { raiseImage } from '../../../core/model/edit/domain-operations.ts';
import { nodeHolding } from '../../../core/model/edit/outline.ts';
import { toast } from '../../ui/index.ts';
import { changeRange, currentOutline } from '../state/editing.ts';

/** The image that has a shipped recipe's package, where `debian` does not. */
const RECIPE_IMAGES = new Map([
  ...[
    'dns-zone',
    'file-share',
    'log-collector',
    'log-forwarding',
    'nginx',
    'postgresql',
    'redis',
  ].map((name) => [name, 'debian-server'] as const),
  ...Object.values(DOMAIN_RECIPES).map((name) => [name, 'debian-samba'] as const),
]);

/** Appends a step to the guest's list at `loc`. An isolated guest could not download a server. */
export function addRecipe(loc: Loc, { name, origin }: { name: string; origin: string }): void {
  const step: Change = { op: 'insert', loc, values: [{ recipe: name }] };
  const outline = currentOutline();
  const [guest, image] = [
    nodeHolding(outline, loc),
    origin === 'shipped' && RECIPE_IMAGES.get(name),
  ];
  const raising = guest && image ? raiseImage(outline, guest.name, image) : [];
  if (changeRange(step, ...raising) && raising.length > 0)
    toast(`The image is now ${image}, so that ${name} needs no download.`, { tone: 'info' });
}
