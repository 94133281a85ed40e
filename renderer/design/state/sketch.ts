import type { StudioFile } from '../../../core/model/definition/studio-file.ts';
import { valueAt } from '../../../core/model/definition/yaml-source.ts';
import type { OutlineGoal } from '../../../core/model/edit/challenge-operations.ts';
import { listAt } from '../../../core/model/edit/change.ts';
import { networkOwnerOf } from '../../../core/model/edit/container-operations.ts';
import { type Outline, type OutlineGuest, textAt } from '../../../core/model/edit/outline.ts';
import { ruleOf } from '../../../core/model/edit/rule-operations.ts';
import type { Plan } from '../../../core/model/plan/types.ts';
import { goalsByHost, type Picture, type PictureGuest } from '../../topology/picture.ts';

const DEFAULT_IMAGES = { host: '', router: 'debian', attacker: 'attack' };

function guestOf(
  outline: Outline,
  guest: OutlineGuest,
  addresses: Map<string, string | undefined>,
): Omit<PictureGuest, 'isVm' | 'goals'> {
  const { name, role } = guest;
  const spec = valueAt(outline.data, guest.loc);
  const weaknesses = [...listAt(spec, ['vulnerabilities']), ...listAt(spec, ['misconfigurations'])];
  return {
    name,
    role,
    isWindows: textAt(spec, ['os', 'type']) === 'windows',
    isFoothold: name === outline.foothold,
    image: textAt(spec, ['image']) ?? DEFAULT_IMAGES[role],
    interfaces: guest.interfaces.map(({ network, ip }) => ({
      network,
      ip: ip ?? addresses.get(`${name} ${network}`),
    })),
    services: listAt(spec, ['services']).map((service) =>
      [textAt(service, ['name']), textAt(service, ['port'])].filter(Boolean).join(':'),
    ),
    weaknesses: weaknesses.map((weakness) => textAt(weakness, ['id']) ?? ''),
    holdsSensitiveData: listAt(spec, ['data']).some(
      (file) => valueAt(file, ['sensitive']) === true,
    ),
    rules: listAt(spec, ['acl']).map(ruleOf),
  };
}

interface Sketched {
  outline: Outline;
  studio: StudioFile | undefined;
  challenges: { goals: OutlineGoal[] };
}

/** The picture of a definition. While there is no plan, guests keep the addresses they last had. */
export function sketchOf(
  { outline, studio, challenges }: Sketched,
  plan: Plan | undefined,
  last: Picture | undefined,
): Picture {
  const addresses = new Map(
    (plan?.guests ?? last?.guests ?? []).flatMap(({ name, interfaces }) =>
      interfaces.map(({ network, ip }) => [`${name} ${network}`, ip] as const),
    ),
  );
  const goals = goalsByHost(challenges.goals);
  const kinds = new Map(plan?.guests.map(({ name, kind }) => [name, kind]));
  return {
    segments: outline.networks.map(({ name, cidr, loc }) => {
      const spec = valueAt(outline.data, loc);
      const serves = [
        ...(valueAt(spec, ['dhcp']) === true ? ['DHCP'] : []),
        ...(valueAt(spec, ['dns', 'records']) ? ['DNS'] : []),
      ];
      return { name, cidr, mode: textAt(spec, ['mode']) ?? '', serves };
    }),
    guests: outline.guests.map((guest) => {
      const named = outline.nodes.get(networkOwnerOf(studio, guest.name) ?? '');
      const owner = named?.role === 'network' ? undefined : named;
      return {
        ...guestOf(outline, { ...guest, interfaces: (owner ?? guest).interfaces }, addresses),
        networkOf: owner?.name,
        isVm: (kinds.get(guest.name) ?? valueAt(studio, ['runtime', guest.name])) === 'vm',
        goals: goals.get(guest.name) ?? [],
      };
    }),
  };
}
