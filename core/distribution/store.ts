import type { Readable } from 'node:stream';
import type { Descriptor, Document } from './oci.ts';

/** A registry's repository or an image-layout folder. What it returns is untrusted. */
export interface Store {
  /** As the user would write it. */
  readonly location: string;
  /** Call it before writing. It makes a new folder a layout, and logs in to a registry. */
  prepare(): Promise<void>;
  listTags(): Promise<string[]>;
  /** By tag or by digest. */
  readManifest(reference: string): Promise<Buffer | undefined>;
  /** Everything that it names must be stored first. */
  writeManifest(manifest: Document, tag?: string): Promise<void>;
  hasBlob(blob: Descriptor): Promise<boolean>;
  /** `start` is where the bytes begin: at `offset`, or at 0 if the store cannot skip. */
  readBlob(blob: Descriptor, offset: number): Promise<{ start: number; bytes: Readable }>;
  /** `open` may be called more than once. */
  writeBlob(blob: Descriptor, open: () => Readable): Promise<void>;
}
