import type { Engine } from '../engine/connect.ts';
import { homeId, LABEL } from '../engine/labels.ts';

/** The names of the containers and volumes that this state folder's runs have on an engine. */
export async function leftoversOn(engine: Engine): Promise<string[]> {
  const filters = { label: [`${LABEL.home}=${homeId()}`] };
  const containers = await engine.docker.listContainers({ all: true, filters });
  const volumes = (await engine.docker.listVolumes({ filters })).Volumes ?? [];
  return [...containers.flatMap(({ Names }) => Names), ...volumes.map(({ Name }) => Name)];
}
