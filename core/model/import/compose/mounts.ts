/** A service's volumes, secrets and configs, as mounts. */
import type { ContainerSettings, Mount } from '../../definition/container-schema.ts';
import { quote } from '../../definition/diagnostics.ts';
import type { Mapping } from '../../definition/yaml-source.ts';
import { asMapping } from '../../definition/yaml-source.ts';
import { slug } from '../naming.ts';
import { joinPath } from '../project.ts';
import { boundMount, type Reading } from '../shared-settings.ts';
import type { Inherit } from '../size-limits.ts';
import {
  asInteger,
  asList,
  asMegabytes,
  asText,
  asTexts,
  isOn,
  scalarText,
  textOf,
} from '../values.ts';
import { refusal } from '../warnings.ts';
import type { Model } from './load.ts';
import type { Item } from './long-forms.ts';

export interface ComposeReading extends Reading {
  model: Model;
  inherit: Inherit;
  /** The services whose volumes another one mounts. */
  lent: Set<string>;
  /** Each service's, once they are known. */
  volumes: Map<string, Mount[]>;
}

const MAX_LENDERS_DEEP = 32;

const lenderOf = (entry: string): string => entry.split(':')[0] ?? '';

export const lendersIn = ({ services }: Model): Set<string> =>
  new Set(
    [...services.values()].flatMap(({ settings }) => asTexts(settings.volumes_from).map(lenderOf)),
  );

const items = (value: unknown): Item[] => asList(value) as Item[];
const guestPath = (path: string, base = '/'): string =>
  joinPath(base, path).replace(/(.)\/+$/, '$1');

/** `0440` and `"440"` are octal, and YAML reads a bare `288` as the same number. */
function modeOf(written: unknown, isQuoted = false): string | undefined {
  const text = asText(written)?.replace(/^0o/, '0');
  const isOctal = isQuoted || text?.startsWith('0');
  return (isOctal ? text : asInteger(text)?.toString(8))?.padStart(4, '0');
}

function namedVolume(item: Item, mount: Mount, reading: ComposeReading): Mount | undefined {
  const { model, warnings } = reading;
  const name = textOf(item.source);
  const declared = model.volumes.get(name)?.settings ?? {};
  if (declared.boundTo) return boundMount(textOf(declared.boundTo), mount, item.place, reading);
  const isLocal = (asText(declared.driver) ?? 'local') === 'local';
  const type = asText(asMapping(declared.driver_opts).type) ?? 'tmpfs';
  if (
    isOn(declared.external) ||
    asMapping(declared.external).name ||
    !isLocal ||
    type !== 'tmpfs'
  ) {
    const message = `The volume ${quote(name)} is kept outside the project, so the guest gets a new one, without its files.`;
    warnings.add('isolation', item.place, message);
  }
  const subpath = asText(asMapping(item.volume).subpath);
  if (!subpath) return { ...mount, volume: name };
  const message = `Dropped subpath: ${quote(subpath)} is a volume of its own, which guests that mount all of ${quote(name)} do not see.`;
  warnings.add('dropped', item.place, message);
  return { ...mount, volume: `${name}.${slug(subpath, 60, 'part')}` };
}

function volumeMount(item: Item, reading: ComposeReading): Mount | undefined {
  const mount = {
    target: guestPath(textOf(item.target)),
    read_only: isOn(item.read_only) || undefined,
    no_copy: isOn(asMapping(item.volume).nocopy) || undefined,
  };
  if (item.type === 'bind') return boundMount(textOf(item.source), mount, item.place, reading);
  if (item.type === 'volume')
    return asText(item.source) ? namedVolume(item, mount, reading) : mount;
  if (item.type === 'tmpfs') return undefined;
  const message = `Dropped a mount of type ${quote(textOf(item.type))}. At ${mount.target} the guest finds only what its image has.`;
  reading.warnings.add('dropped', item.place, message);
  return undefined;
}

function fileMount(
  section: 'secrets' | 'configs',
  item: Item,
  reading: ComposeReading,
): Mount | undefined {
  const name = textOf(item.source);
  const target = guestPath(
    asText(item.target) ?? name,
    section === 'secrets' ? '/run/secrets' : '/',
  );
  const declared = reading.model[section].get(name);
  const { file, content, environment } = declared?.settings ?? {};
  // Compose mounts such a file as it is, whatever `mode`, `uid` and `gid` say.
  if (file) return boundMount(textOf(file), { target, read_only: true }, item.place, reading);
  const text = environment ? declared?.variables.get(textOf(environment)) : content;
  if (text !== undefined) {
    const owner = { uid: asInteger(item.uid), gid: asInteger(item.gid) };
    const isQuoted = !item.place.file.source
      .unquotedText([...item.place.loc, 'mode'])
      ?.match(/^\d/);
    return {
      target,
      content: scalarText(text),
      mode: modeOf(item.mode, isQuoted) ?? '0444',
      ...owner,
    };
  }
  const why = environment
    ? `$${textOf(environment)} has no value. Set it in .env, or pass --env`
    : 'the project does not hold it';
  reading.warnings.add(
    'dropped',
    item.place,
    `Dropped ${quote(name)}, so the guest has no ${target}: ${why}.`,
  );
  return undefined;
}

/** With those that `volumes_from` shares. A volume with no name gets one, so that it can be shared. */
function volumesOf(name: string, reading: ComposeReading, depth = 0): Mount[] {
  const { model, volumes, lent, warnings, inherit } = reading;
  const service = model.services.get(name)?.settings;
  if (!service || volumes.has(name)) return volumes.get(name) ?? [];
  if (depth > MAX_LENDERS_DEEP)
    throw refusal(
      warnings.locate(['services', name, 'volumes_from']),
      'import-cycle',
      `Services take volumes from each other in a circle, or more than ${MAX_LENDERS_DEEP} deep.`,
      'Remove one "volumes_from".',
    );
  const borrowed = asTexts(service.volumes_from).flatMap((entry) => {
    const mounts = volumesOf(lenderOf(entry), reading, depth + 1);
    inherit(mounts);
    return entry.endsWith(':ro') ? mounts.map((mount) => ({ ...mount, read_only: true })) : mounts;
  });
  const own = items(service.volumes)
    .flatMap((item) => volumeMount(item, reading) ?? [])
    .map((mount, index) =>
      mount.source || mount.volume || !lent.has(name)
        ? mount
        : { ...mount, volume: `${slug(name, 60, 'service')}.${index + 1}` },
    );
  const mounts = [...borrowed, ...own];
  volumes.set(name, mounts);
  return mounts;
}

function tmpfsOf(service: Mapping): Record<string, string> {
  const short = asTexts(service.tmpfs).map((entry) => entry.split(':'));
  const long = items(service.volumes)
    .filter(({ type }) => type === 'tmpfs')
    .map(({ target, tmpfs, read_only }) => {
      const [size, mode] = [asMegabytes(asMapping(tmpfs).size), modeOf(asMapping(tmpfs).mode)];
      const options = [isOn(read_only) && 'ro', size && `size=${size}m`, mode && `mode=${mode}`];
      return [textOf(target), options.filter(Boolean).join(',')];
    });
  return Object.fromEntries(
    [...short, ...long].map(([path = '', options = '']) => [guestPath(path), options]),
  );
}

export function readMounts(
  name: string,
  service: Mapping,
  reading: ComposeReading,
): Pick<ContainerSettings, 'mounts' | 'tmpfs'> {
  asTexts(service.volumes_from).forEach((entry, index) => {
    const isOwn = reading.model.services.has(lenderOf(entry));
    const message = isOwn
      ? `Of the volumes of ${quote(entry)}, those in this file are shared, and any that only its image declares is not.`
      : `Dropped volumes_from (${entry}): it would mount the files of a container outside the range.`;
    reading.warnings.add(
      isOwn ? 'changed' : 'isolation',
      ['services', name, 'volumes_from', index],
      message,
    );
  });
  const files = (['configs', 'secrets'] as const).flatMap((section) =>
    items(service[section]).flatMap((item) => fileMount(section, item, reading) ?? []),
  );
  const tmpfs = tmpfsOf(service);
  // Of two mounts with one target, the later file's stands.
  const mounts = new Map([...volumesOf(name, reading), ...files].map((one) => [one.target, one]));
  return {
    mounts: [...mounts.values()].filter(({ target }) => !Object.hasOwn(tmpfs, target)),
    tmpfs,
  };
}
