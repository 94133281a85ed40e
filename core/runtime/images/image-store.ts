import type { PlanGuest } from '../../model/plan/types.ts';
import type { RunContext } from '../run-context.ts';
import type { DockerfileBuild } from './dockerfile.ts';
import type { Image } from './image.ts';

export interface StoredImage {
  id: string;
  tags: string[];
  labels: Record<string, string>;
  /** With all the layers under it. */
  bytes: number;
}

export interface ListedImage {
  /** A catalog or imported name, or `range/guest` for a captured guest. */
  name: string;
  kind: 'catalog' | 'bootable' | 'imported' | 'dockerfile' | 'built' | 'pulled';
  /** Null for a catalog image that has not been made yet. */
  digest: string | null;
  /** What it adds to the image under it. */
  bytes: number;
  /** Nothing boots from it any more, so `images prune` would remove it. */
  reclaimable: boolean;
  description: string;
}

/** An image of ours, and what to remove it by. */
export interface OwnImage extends ListedImage {
  tag: string;
}

/** The images on a machine. */
export interface ImageStore {
  /** Looks up a catalog name, local image or OCI reference. It fetches nothing. */
  find(name: string): Promise<Image | undefined>;
  /** The image that a guest would boot, in the form for its kind. It fetches and builds nothing. */
  findForGuest(guest: PlanGuest): Promise<Image | undefined>;
  /** The image of each guest, by the guest's name: fetched or built if need be. */
  ensureForGuests(
    run: RunContext,
    guests: PlanGuest[],
    builds: Map<string, DockerfileBuild>,
  ): Promise<Map<string, Image>>;
  /** Those with a name that fits the pattern, where `*` is any text, and with each label: `true` is any value. */
  list(filter: { name?: string; labels?: Record<string, string | true> }): Promise<StoredImage[]>;
  /** What an image adds to the one under it, and so what removing it frees. */
  ownBytes(id: string): Promise<number>;
  /** False when it has gone already, or a running range or another image still needs it. */
  remove(name: string): Promise<boolean>;
}
