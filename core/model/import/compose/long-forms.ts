/** Puts a service's settings in one form each, with paths from the project's folder, so that they merge. */
import { asMapping, isMapping, type Mapping } from '../../definition/yaml-source.ts';
import { isRooted, joinPath } from '../project.ts';
import { asList, asPairs, asText, asTexts, mapValues, textOf } from '../values.ts';
import type { Place } from '../warnings.ts';

/** An item of `volumes`, `secrets`, `configs` or `env_file`, which remembers where it was written. */
export type Item = Mapping & { place: Place };

function shortVolume(text: string): Mapping {
  // A Windows drive's colon separates nothing.
  const parts = text.replace(/^([A-Za-z]):([\\/].*:)/, '$1\0$2').split(':');
  const [source = '', target, flags = ''] = parts.map((part) => part.replace('\0', ':'));
  if (target === undefined) return { type: 'volume', target: source };
  const options = flags.split(',');
  return {
    type: source.startsWith('.') || isRooted(source) ? 'bind' : 'volume',
    source,
    target,
    read_only: String(options.includes('ro')),
    volume: { nocopy: String(options.includes('nocopy')) },
  };
}

function volume(written: unknown, folder: string): Mapping {
  const long = isMapping(written) ? written : shortVolume(textOf(written));
  return long.type === 'bind' ? { ...long, source: joinPath(folder, textOf(long.source)) } : long;
}

function build(written: unknown, folder: string): Mapping {
  const long = isMapping(written) ? written : { context: written };
  const context = asText(long.context);
  const isRemote = /^([a-z+]+:\/\/|git@|github\.com\/)/.test(context ?? '');
  return {
    ...long,
    ...(context && { context: isRemote ? context : joinPath(folder, context), isRemote }),
    // An `extends` in another folder moves a context that is left out, too.
    defaultContext: folder,
    args: asPairs(long.args),
  };
}

function keyed(written: unknown, usual: Mapping = {}): Mapping {
  return isMapping(written)
    ? written
    : Object.fromEntries(asTexts(written).map((name) => [name, usual]));
}

/** A name may be listed several times, and an override adds to its addresses. */
function addressesByName(written: unknown): Mapping {
  const addresses = new Map<string, unknown[]>();
  for (const item of asList(written)) {
    for (const [name, address] of Object.entries(asPairs(item, /[=:]/))) {
      const known = addresses.get(name) ?? [];
      addresses.set(name, known);
      for (const one of asTexts(address).flatMap((text) => text.split(',')))
        known.push(one.replace(/^\[(.*)\]$/, '$1'));
    }
  }
  return Object.fromEntries(addresses);
}

export function longForms(service: Mapping, place: Place, folder: string): Mapping {
  const items = (key: string, convert: (written: unknown) => Mapping): Item[] =>
    asList(service[key]).map((written, index) => ({
      ...convert(written),
      place: { file: place.file, loc: [...place.loc, key, index] },
    }));
  const reference = (written: unknown): Mapping =>
    isMapping(written) ? written : { source: written };
  const envFile = (written: unknown): Mapping => ({
    ...asMapping(written),
    path: joinPath(folder, textOf(asMapping(written).path ?? written)),
  });
  const forms: Record<string, (written: unknown) => unknown> = {
    build: (written) => build(written, folder),
    environment: asPairs,
    sysctls: asPairs,
    extra_hosts: addressesByName,
    depends_on: (written) => keyed(written, { condition: 'service_started', required: 'true' }),
    networks: keyed,
    volumes: () => items('volumes', (written) => volume(written, folder)),
    secrets: () => items('secrets', reference),
    configs: () => items('configs', reference),
    env_file: () => items('env_file', envFile),
    dns: asList,
    dns_search: asList,
    tmpfs: asList,
  };
  return mapValues(service, (value, key) =>
    value !== null && Object.hasOwn(forms, key) ? forms[key]?.(value) : value,
  );
}

/** A top-level secret, config or volume. */
export function longResource(resource: Mapping, folder: string): Mapping {
  const [file, options] = [asText(resource.file), asMapping(resource.driver_opts)];
  const isBind = asText(options.device) && /\bbind\b/.test(asText(options.o) ?? '');
  return {
    ...resource,
    ...(file && { file: joinPath(folder, file) }),
    ...(isBind && { boundTo: joinPath(folder, textOf(options.device)) }),
  };
}
