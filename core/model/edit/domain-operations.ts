import { StudioError } from '../../base/errors.ts';
import { DOMAIN_RECIPES } from '../definition/domain.ts';
import { assignment, type Change } from './change.ts';
import { nextFreeName } from './next-free.ts';
import { addRouter } from './node-operations.ts';
import type { Operation } from './operation.ts';
import { guestNamed, type Outline, textAt } from './outline.ts';
import { networksOf, routersBetween } from './routes.ts';
import { drawRule, routersForRule } from './rule-operations.ts';

/** Each holds all that the one before does. */
const CATALOG_IMAGES = ['debian', 'debian-server', 'debian-samba'];

/** DNS, Kerberos, LDAP, SMB and RPC, which a member needs of its controller. */
const DOMAIN_SERVICES = [
  ...[53, 88, 135, 389, 445, 464, '49152-65535'].map((port) => `tcp/${port}`),
  ...[53, 88, 389].map((port) => `udp/${port}`),
];

/** Moves a guest up to an image that has what it needs. Any other image is its author's choice. */
export function raiseImage(outline: Outline, guest: string, wanted: string): Change[] {
  const loc = [...guestNamed(outline, guest).loc, 'image'];
  const rank = CATALOG_IMAGES.indexOf(textAt(outline.data, loc) ?? '');
  return rank >= 0 && rank < CATALOG_IMAGES.indexOf(wanted) ? [assignment(loc, wanted)] : [];
}

/** Allows services from one guest to another, with a new router if none joins them. */
export function openWay(from: string, to: string, services: string[]): Operation {
  return (outline) => {
    const rule = drawRule({ from, to, action: 'allow', services });
    if (routersBetween(outline, from, to)) return { next: [rule] };
    const name = nextFreeName('router-1', new Set(outline.nodes.keys()));
    const networks = [from, to].flatMap((end) => networksOf(outline, end).slice(0, 1));
    return { next: [addRouter(name, networks), rule] };
  };
}

/** First, since a share or an attribute needs the domain. */
function addingRecipe(outline: Outline, host: string, recipe: string): Change[] {
  const loc = [...guestNamed(outline, host).loc, 'provisioning'];
  return [
    ...raiseImage(outline, host, 'debian-samba'),
    { op: 'insert', loc, values: [{ recipe }], index: 0 },
  ];
}

/** Makes a host the controller of the range's domain, which is declared as `name` if there is none. */
export function createDomain(host: string, name = 'corp.example'): Operation {
  return (outline) => {
    const netbios = name.replace(/\..*/, '').slice(0, 15).toUpperCase();
    const declaration = outline.data.active_directory
      ? assignment(['active_directory', 'domains', 0, 'dc'], host)
      : assignment(['active_directory'], { forest: name, domains: [{ name, netbios, dc: host }] });
    return { range: [...addingRecipe(outline, host, DOMAIN_RECIPES.controller), declaration] };
  };
}

/** Joins a host to the domain, and lets it through to the controller. */
export function joinDomain(host: string): Operation {
  return (outline) => {
    const controller = textAt(outline.data, ['active_directory', 'domains', 0, 'dc']) ?? '';
    if (!outline.nodes.has(controller))
      throw new StudioError(
        'domain-not-realized',
        'The range has no domain controller.',
        'Make a host one first.',
      );
    const routers = routersBetween(outline, host, controller);
    // A first rule would close a router that now forwards everything.
    const isOpen =
      routers && (routers.length === 0 || routersForRule(outline, host, controller).isFirstRule);
    return {
      range: addingRecipe(outline, host, DOMAIN_RECIPES.member),
      next: isOpen ? [] : [openWay(host, controller, DOMAIN_SERVICES)],
    };
  };
}
