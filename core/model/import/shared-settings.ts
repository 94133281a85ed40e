/** Settings that Compose and containerlab write alike. */
import {
  type ContainerSettings,
  EXTRA_CAPABILITIES,
  GUEST_CAPABILITIES,
  type Mount,
  OWN_SYSCTL,
} from '../definition/container-schema.ts';
import { type Loc, quote } from '../definition/diagnostics.ts';
import type { Mapping } from '../definition/yaml-source.ts';
import { slug } from './naming.ts';
import type { Project } from './project.ts';
import { asTexts, mapValues, scalarText } from './values.ts';
import type { Place, Warnings } from './warnings.ts';

export interface Reading {
  project: Project;
  warnings: Warnings;
}

/** Parts of the host's system, for which the image's own are a better stand-in than an empty folder. */
const SYSTEM_PATH =
  /^\/(dev|proc|sys|run|var\/run|lib|boot|s?bin|etc\/ssl|usr\/(s?bin|lib|src|share\/zoneinfo))(\/|$)|^\/(etc|usr)?\/?$/;
/** Told by its name alone, since nothing outside the project is looked at. */
const LIKE_A_FILE = /^\/etc\/[^/]+$|[^/.]\.\w{1,8}$/;

/** A name that only this path gets, so that guests which mount it still share it. */
function volumeFor(path: string): string {
  const checksum = [...path.replace(/\/$/, '')].reduce(
    (sum, one) => (sum * 31 + (one.codePointAt(0) ?? 0)) >>> 0,
    0,
  );
  return `${slug(path, 60, 'folder')}-${checksum.toString(36)}`;
}

/** A file or folder of the host's. One in the project is copied, and no other is looked at. */
export function boundMount(
  path: string,
  mount: Mount,
  at: Loc | Place,
  { project, warnings }: Reading,
): Mount | undefined {
  const found = project.find(path);
  if (typeof found !== 'string')
    return { ...mount, source: project.carry({ kind: 'whole', path: found.path }) };
  const isEmptied = !SYSTEM_PATH.test(path) && !LIKE_A_FILE.test(path);
  // Compose would have made an empty folder of one that is missing.
  const isAsBefore = found === 'missing' && project.isAtHand && isEmptied;
  const effect = isEmptied ? 'an empty folder' : 'only what its image has';
  warnings.add(
    found === 'outside' ? 'isolation' : isAsBefore ? 'changed' : 'dropped',
    at,
    `${quote(path)} is not mounted, since it ${project.whyNot(found)}. At ${mount.target} the guest finds ${effect}.`,
  );
  return isEmptied ? { ...mount, volume: volumeFor(path), no_copy: true } : undefined;
}

export function ownSysctls(written: Mapping, loc: Loc, warnings: Warnings): Record<string, string> {
  return mapValues(written, (value, name) => {
    if (OWN_SYSCTL.test(name)) return scalarText(value);
    warnings.add(
      'isolation',
      loc,
      `Dropped the sysctl ${quote(name)}: it would change the host's kernel.`,
    );
    return undefined;
  });
}

const capabilityNames = (written: unknown): string[] =>
  asTexts(written).map((name) => name.toUpperCase().replace(/^CAP_/, ''));

/** Takes away what the original would not have had: a guest has `NET_ADMIN` unless it is dropped. */
export function capabilities(
  written: { add: unknown; drop?: unknown; isPrivileged: boolean },
  loc: Loc,
  warnings: Warnings,
): Pick<ContainerSettings, 'cap_add' | 'cap_drop'> {
  const added = capabilityNames(written.add);
  const dropped = ['NET_ADMIN', ...capabilityNames(written.drop)];
  const possible: string[] = [...GUEST_CAPABILITIES, ...EXTRA_CAPABILITIES];
  const refused = added.filter((name) => !possible.includes(name));
  if (refused.length > 0) {
    const message = `Dropped ${refused.join(', ')} from ${loc.at(-1)}: with that, a guest could reach past its own container. Calls that need it fail.`;
    warnings.add('isolation', loc, message);
  }
  const has = (list: string[], name: string): boolean =>
    list.includes(name) || list.includes('ALL');
  const isAdded = (name: string): boolean => written.isPrivileged || has(added, name);
  return {
    cap_add: EXTRA_CAPABILITIES.filter((name) => added.includes(name)),
    cap_drop: GUEST_CAPABILITIES.filter((name) => has(dropped, name) && !isAdded(name)),
  };
}

/** `["CMD", …]`, `["CMD-SHELL", text]` or text alone, as a command. `["NONE"]` gives an empty one. */
export function healthTest(written: unknown): string[] | undefined {
  if (typeof written === 'string') return ['/bin/sh', '-c', written];
  const [form, ...words] = asTexts(written);
  if (form === 'CMD-SHELL') return ['/bin/sh', '-c', ...words];
  return form === undefined ? undefined : form === 'NONE' ? [] : words;
}

export function restartOf(policy: string): Pick<ContainerSettings, 'restart' | 'max_restarts'> {
  const [name, count] = policy.toLowerCase().split(':');
  if (name === 'on-failure') return { restart: name, max_restarts: Number(count) || undefined };
  return ['always', 'unless-stopped', 'any'].includes(name ?? '') ? { restart: 'always' } : {};
}
