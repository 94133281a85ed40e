import { randomBytes } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, readFile, rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import { StudioError } from '../base/errors.ts';
import { listFolder, replaceFile, replaceJson, unlessMissing } from '../base/files.ts';
import { parseForSchema, tryParse } from '../base/json.ts';
import { withLock } from '../base/lock.ts';
import { decodeUnicode } from '../base/unicode.ts';
import { fileDigest } from '../build/recipe-bundle.ts';
import {
  descriptorOf,
  digestMismatch,
  digestOf,
  digestSchema,
  hexOf,
  invalidBuild,
  MAX_JSON_BYTES,
  MAX_MANIFEST_BYTES,
  MEDIA,
} from './oci.ts';
import type { Store } from './store.ts';

const TAG_ANNOTATION = 'org.opencontainers.image.ref.name';
/** What a fresh drive holds. */
const LITTER = new Set(['lost+found', 'System Volume Information', 'Thumbs.db', 'desktop.ini']);

// Loose, so that what other tools keep in the folder is written back as it was.
const layoutIndex = z.looseObject({
  manifests: z
    .array(
      z.looseObject({
        digest: z.string(),
        annotations: z.record(z.string(), z.string()).optional(),
      }),
    )
    .nullish()
    .transform((manifests) => manifests ?? []),
});

type IndexEntry = z.output<typeof layoutIndex>['manifests'][number];

/** An OCI image layout: `oci-layout`, `index.json` and `blobs/sha256/`. */
export function layoutStore(folder: string): Store {
  const blobPath = (digest: string): string => join(folder, 'blobs', 'sha256', hexOf(digest));
  const markerPath = join(folder, 'oci-layout');
  const indexPath = join(folder, 'index.json');
  const broken = (problem: string, hint: string): StudioError =>
    new StudioError('layout-invalid', `${folder} ${problem}`, hint);

  // A pipe or a device in a file's place would never end.
  async function sizeOf(path: string): Promise<number | undefined> {
    const stats = await unlessMissing(stat(path));
    return stats?.isFile() ? stats.size : undefined;
  }

  async function isLayout(): Promise<boolean> {
    return (await sizeOf(markerPath)) !== undefined;
  }

  async function readIndex(): Promise<z.output<typeof layoutIndex>> {
    if (!(await isLayout())) {
      const hint = 'Name a folder that `range-studio push` wrote.';
      throw broken('is not an OCI image layout.', hint);
    }
    if (!(await unlessMissing(stat(indexPath)))) return { manifests: [] };
    const isSmall = ((await sizeOf(indexPath)) ?? Infinity) <= MAX_JSON_BYTES;
    const text = isSmall ? decodeUnicode(await readFile(indexPath)) : '';
    const index = tryParse(layoutIndex, parseForSchema(text));
    if (index) return index;
    throw broken('has an index.json that cannot be read.', 'Restore it, or use another folder.');
  }

  async function changeIndex(change: (manifests: IndexEntry[]) => IndexEntry[]): Promise<void> {
    await withLock(join(folder, '.lock'), async () => {
      const index = await readIndex();
      const manifests = change(index.manifests);
      const changed = { schemaVersion: 2, mediaType: MEDIA.index, ...index, manifests };
      await replaceJson(indexPath, changed, { isPublic: true });
    });
  }

  async function prepare(): Promise<void> {
    if (!(await isLayout())) {
      const isFile = (await sizeOf(folder)) !== undefined;
      if (isFile || (await listFolder(folder)).some((name) => !LITTER.has(name))) {
        throw broken('is neither an OCI image layout nor an empty folder.', 'Name a new folder.');
      }
      await replaceJson(markerPath, { imageLayoutVersion: '1.0.0' }, { isPublic: true });
    }
    await mkdir(join(folder, 'blobs', 'sha256'), { recursive: true });
    // Other tools require the index, so a first push that is interrupted leaves one too.
    if (!(await unlessMissing(stat(indexPath)))) await changeIndex((manifests) => manifests);
  }

  return {
    location: folder,
    prepare,

    async listTags() {
      const { manifests } = await readIndex();
      return manifests.flatMap(({ annotations }) => annotations?.[TAG_ANNOTATION] ?? []);
    },

    async readManifest(reference) {
      const { manifests } = await readIndex();
      const tagged = manifests.find(
        ({ annotations }) => annotations?.[TAG_ANNOTATION] === reference,
      );
      const { data: digest } = digestSchema.safeParse(tagged?.digest ?? reference);
      const size = digest ? await sizeOf(blobPath(digest)) : undefined;
      if (!digest || size === undefined) return undefined;
      if (size > MAX_MANIFEST_BYTES) throw invalidBuild(`${digest} is too large for a manifest.`);
      const bytes = await readFile(blobPath(digest));
      if (digestOf(bytes) !== digest) throw digestMismatch(digest, folder);
      return bytes;
    },

    async writeManifest(manifest, tag) {
      await replaceFile(blobPath(manifest.digest), manifest.bytes);
      if (!tag) return;
      await changeIndex((manifests) => [
        ...manifests.filter((entry) => entry.annotations?.[TAG_ANNOTATION] !== tag),
        { ...descriptorOf(manifest), annotations: { [TAG_ANNOTATION]: tag } },
      ]);
    },

    // Hashed, so that pushing again mends a damaged copy.
    async hasBlob({ digest, size }) {
      const path = blobPath(digest);
      return (await sizeOf(path)) === size && (await fileDigest(path)) === hexOf(digest);
    },

    async readBlob({ digest }, start) {
      if ((await sizeOf(blobPath(digest))) === undefined)
        throw invalidBuild(`${folder} lacks ${digest}.`);
      return { start, bytes: createReadStream(blobPath(digest), { start }) };
    },

    async writeBlob({ digest }, open) {
      const temporary = join(folder, `.tmp-${randomBytes(8).toString('hex')}`);
      try {
        await pipeline(open(), createWriteStream(temporary, { flags: 'wx', flush: true }));
        await rename(temporary, blobPath(digest));
      } finally {
        await rm(temporary, { force: true });
      }
    },
  };
}
