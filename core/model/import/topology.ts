import type { ContainerSettings } from '../definition/container-schema.ts';
import type { Loc } from '../definition/diagnostics.ts';

/** A lab as both formats describe it, still under the names that its author gave. */
export interface Topology {
  name: string;
  segments: Segment[];
  machines: Machine[];
  /** Those that a Compose project's services name, and those that are turned on. */
  profiles?: { all: string[]; on: string[] };
}

export interface Segment {
  name: string;
  loc: Loc;
  cidr?: string;
  /** The address that a machine here routes through. */
  gateway?: string;
  /** Whether its machines find each other by name. */
  resolvesNames?: boolean;
  /** Nothing outside it could reach it, so the attack box does not go there. */
  isClosed?: boolean;
}

export interface Attachment {
  segment: Segment;
  ip?: string;
  mac?: string;
  aliases?: string[];
  /** A domain under which each alias answers too. */
  zone?: string;
  /** The name that its interface had. */
  device?: string;
}

export interface Machine {
  name: string;
  loc: Loc;
  image: string | undefined;
  hostname?: string;
  forwards: boolean;
  /** Whether it published ports, which makes it a likely way in. */
  exposed: boolean;
  cpus?: number;
  memoryMb?: number;
  attachments: Attachment[];
  /** Paths are those of the imported project. What names other machines is below. */
  settings: ContainerSettings;
  dependsOn?: Map<Machine, NonNullable<ContainerSettings['depends_on']>[string]>;
  /** It shares this one's interfaces, and its `attachments` only repeat them. */
  networkOf?: Machine;
  /** Names that only this machine has for others. */
  links?: Map<string, Attachment>;
  /** The Compose service that it is one replica of. */
  service?: string;
}
