import { catalogImage } from '../../images/catalog.ts';
import type { Image } from '../../images/image.ts';
import { type Engine, statusOf } from '../engine/connect.ts';

export const TOOLS_IMAGE = 'tools';

const REFERENCE = /^[A-Za-z0-9][A-Za-z0-9._:/@-]*$/;

export function isReference(name: string): boolean {
  // It becomes part of a URL, where `..` would name something other than an image.
  return REFERENCE.test(name) && !name.includes('..');
}

/** Looks a catalog name, local image or OCI reference up in the engine. It fetches nothing. */
export async function findImage(engine: Engine, name: string): Promise<Image | undefined> {
  if (!isReference(name)) return undefined;
  try {
    const reference = (await catalogImage(name))?.tag ?? name;
    const { Id, Config } = await engine.docker.getImage(reference).inspect();
    return { id: Id, config: Config ?? {} };
  } catch (error) {
    if (statusOf(error) === 404 || statusOf(error) === 400) return undefined;
    throw error;
  }
}
