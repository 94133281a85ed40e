import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { StudioError } from '../base/errors.ts';
import { setting } from '../base/settings.ts';
import { layoutStore } from './layout-store.ts';
import { registryStore } from './registry-store.ts';
import type { Store } from './store.ts';

const FOLDER = /^(\.{0,2}[\\/]|\.{1,2}$|~([\\/]|$)|[A-Za-z]:[\\/])/;
const COMPONENT = '[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*';
const REGISTRY = new RegExp(
  `^(?:(https?)://)?((?:[A-Za-z0-9][A-Za-z0-9.-]*|\\[[0-9A-Fa-f:]+\\])(?::\\d{1,5})?)/(${COMPONENT}(?:/${COMPONENT})*)/?$`,
);
const MAX_LOCATION_LENGTH = 255;

export function openStore(location: string, signal?: AbortSignal): Store {
  if (FOLDER.test(location)) return layoutStore(resolve(location.replace(/^~/, homedir())));
  const match = location.length <= MAX_LOCATION_LENGTH ? REGISTRY.exec(location) : null;
  const [, scheme, host = '', repository = ''] = match ?? [];
  const origin = `${scheme ?? 'https'}://${host}`;
  // As for Docker, a first part with no dot or port is no host: it is a folder missing its "./".
  if (!match || !URL.canParse(origin) || !(scheme || /[.:]|^localhost$/.test(host))) {
    throw new StudioError(
      'location-invalid',
      `"${location.replace(/(?<![^/])[^/:]*:[^/]*@/, '…@').slice(0, MAX_LOCATION_LENGTH)}" is neither a registry nor a folder.`,
      'Write HOST/PATH in lowercase with no tag (http://HOST/PATH without TLS), or a folder that starts with /, ./, ../ or ~.',
    );
  }
  return registryStore({ location, origin: new URL(origin), repository, signal });
}

/** The places to look in, in order: those named, else RANGE_STUDIO_REGISTRY's. */
export function searchList(from: string | undefined, signal?: AbortSignal): Store[] {
  const locations = from ? [from] : (setting('REGISTRY') ?? '').split(',');
  const stores = locations
    .map((location) => location.trim())
    .filter(Boolean)
    .map((location) => openStore(location, signal));
  if (stores.length > 0) return stores;
  throw new StudioError(
    'no-registry',
    'There is nowhere to look for a published build.',
    'Pass --from LOCATION, or list locations in RANGE_STUDIO_REGISTRY.',
  );
}
