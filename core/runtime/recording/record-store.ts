/** Where runs' records go, and how one is sealed there after its owner has died. */

import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { StudioError } from '../../base/errors.ts';
import { listFolder } from '../../base/files.ts';
import { setting } from '../../base/settings.ts';
import { recordsFolder, runPath } from '../../base/state-paths.ts';
import type { Binding } from '../../format/record/binding.ts';
import { sealKey } from '../../format/record/format.ts';
import { findWriters } from '../../format/record/manifest.ts';
import type { Sink } from '../../format/sink.ts';
import { readRange, type Source } from '../../format/source.ts';
import { folderSink } from '../../storage/folder/folder-sink.ts';
import { folderSource } from '../../storage/folder/folder-source.ts';
import { deliver } from '../../storage/record/delivery.ts';
import { type RunIds, reapRecord, type Tail } from '../../storage/record/reap.ts';
import { isS3 } from '../../storage/s3/address.ts';
import { s3Sink } from '../../storage/s3/s3-sink.ts';
import type { HeldLease } from '../lease.ts';
import { journalledEntries, removeJournal } from './entry-journal.ts';

/** A folder, or an `s3://` prefix. */
export function recordsBase(): string {
  const base = setting('EVIDENCE_SINK') ?? recordsFolder();
  return isS3(base) ? base.replace(/(?<=[^/])\/+$/, '') : resolve(base);
}

function usualLocation(runId: string): string {
  const base = recordsBase();
  return isS3(base) ? `${base}/${runId}` : join(base, runId);
}

/** A location that a caller chose for one record. A folder must be empty: two records cannot share it. */
export async function requireFreshLocation(location: string): Promise<string> {
  if (isS3(location)) return location.replace(/(?<=[^/])\/+$/, '');
  if ((await listFolder(location)).length === 0) return resolve(location);
  const message = `${location} is not empty, so a record cannot be written there.`;
  throw new StudioError('record-location-taken', message, 'Name a new or empty folder.');
}

const manifestCopies = (runId: string): string => runPath(runId, 'sent');

/** The manifests that a run has stored, read without asking a remote store. */
export function manifestSource(runId: string, location: string): Source {
  return folderSource(isS3(location) ? manifestCopies(runId) : location);
}

/** Keeps a copy of each manifest before sending it, so that sealing never needs to read the store. */
function remoteSink(location: string, runId: string): Sink {
  const [remote, copies] = [s3Sink(location), folderSink(manifestCopies(runId))];
  let isCopying = true;
  return {
    location,
    async put(key, bytes) {
      if (isCopying && key.startsWith('manifests/')) {
        await copies.put(key, bytes).catch(() => {
          // A seal made from some of the parts would break the record.
          isCopying = false;
          return rm(copies.location, { recursive: true, force: true });
        });
      }
      return remote.put(key, bytes);
    },
  };
}

/** Each run has a fresh prefix. Once a sweep has taken the lease it seals the record, and we stop. */
export function recordSink(runId: string, lease: HeldLease, location = usualLocation(runId)): Sink {
  const sink = isS3(location) ? remoteSink(location, runId) : folderSink(location);
  return {
    location: sink.location,
    put: async (key, bytes) => {
      if (key.startsWith('manifests/') && !(await lease.isHeld()))
        throw new Error('the lease was taken');
      return sink.put(key, bytes);
    },
  };
}

export async function sealAbandonedRecord(
  location: string,
  ids: RunIds & { leaseId: string },
): Promise<Binding | undefined> {
  const tail: Tail = {
    entries: (writer) => journalledEntries(ids.leaseId, writer),
    // A power cut can take a file that was written. S3 had answered before the entry was made.
    isStored: async (key, size) =>
      isS3(location) || (await folderSource(location).size(key)) === size,
  };
  const binding = await (isS3(location) ? reapRemote : reapRecord)(location, ids, tail);
  await removeJournal(ids.leaseId);
  return binding;
}

async function reapRemote(
  location: string,
  ids: RunIds & { leaseId: string },
  tail: Tail,
): Promise<Binding | undefined> {
  const copies = folderSource(manifestCopies(ids.leaseId));
  const binding = await reapRecord(copies.location, ids, tail);
  if (!binding) return undefined;
  const remote = s3Sink(location);
  for (const { writer, partKeys, hasSeal } of findWriters(await copies.list('manifests'))) {
    // Parts are sent in order, so only the owner's last, and ours after it, can be missing.
    for (const key of hasSeal ? [...partKeys.slice(-2), sealKey(writer)] : []) {
      const bytes = await readRange(copies, key, 0, (await copies.size(key)) ?? 0);
      await deliver(remote, { key, bytes });
    }
  }
  return { ...binding, location };
}
