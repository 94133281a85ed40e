/** The `active_directory` section, as the shipped Samba recipes realize it. */

import type { Host, Range } from './schema.ts';

export type Domain = NonNullable<Range['active_directory']>['domains'][number];

export const DOMAIN_RECIPES = { controller: 'domain-controller', member: 'domain-member' } as const;
export type DomainRole = keyof typeof DOMAIN_RECIPES;

const MEMBER_ATTRIBUTE = 'bf9679c0-0de6-11d0-a285-00aa003049e2';

/** The access mask of each right, and the attribute or extended right that it is limited to. */
export const DOMAIN_RIGHTS: Record<
  Domain['acls'][number]['right'],
  { mask: number; guid?: string }
> = {
  GenericAll: { mask: 0xf01ff },
  GenericWrite: { mask: 0x20028 },
  WriteDacl: { mask: 0x40000 },
  WriteOwner: { mask: 0x80000 },
  ForceChangePassword: { mask: 0x100, guid: '00299570-246d-11d0-a768-00aa006e0529' },
  SelfMembership: { mask: 0x8, guid: MEMBER_ATTRIBUTE },
  AddMember: { mask: 0x20, guid: MEMBER_ATTRIBUTE },
};

export function domainRoleAmong(recipes: readonly (string | undefined)[]): DomainRole | undefined {
  if (recipes.includes(DOMAIN_RECIPES.controller)) return 'controller';
  return recipes.includes(DOMAIN_RECIPES.member) ? 'member' : undefined;
}

export function domainRoleOf({ provisioning }: Pick<Host, 'provisioning'>): DomainRole | undefined {
  return domainRoleAmong(provisioning.map(({ recipe }) => recipe));
}
