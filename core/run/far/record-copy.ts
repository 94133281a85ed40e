/** A far run's record, stored where the user asked for it, and checked before the original may go. */
import type { Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { type Failure, messageOf, StudioError } from '../../base/errors.ts';
import { requireRoomToParse } from '../../base/json.ts';
import { sha256 } from '../../base/sha256.ts';
import type { Binding } from '../../format/record/binding.ts';
import { Chains, headsOf, sealDigest } from '../../format/record/chain.ts';
import { chunkKey, partKey, sealKey } from '../../format/record/format.ts';
import { readPart, readSeal } from '../../format/record/manifest.ts';
import type { Sink } from '../../format/sink.ts';
import { journalEntry } from '../../runtime/recording/entry-journal.ts';
import { manifestSource } from '../../runtime/recording/record-store.ts';
import { type Delivery, deliver } from '../../storage/record/delivery.ts';
import { isS3 } from '../../storage/s3/address.ts';
import type { FetchLog } from './fetch-log.ts';
import { CAST_KEY, type Ending, ItemReader, recordItem } from './protocol.ts';

const RETRY_MS = 2000;
const TRIES_BEFORE_TELLING = 5;

interface CopySetup {
  id: string;
  sink: Sink;
  log: FetchLog;
  signal: AbortSignal;
  /** Told, again and again, that nothing can be stored; and with null once it can. */
  onBlocked(failure: Failure | null): void;
}

export class RecordCopy {
  readonly #setup: CopySetup;
  /** A process that died may have stored one file more than it noted. */
  #mayHaveNext: boolean;

  constructor(setup: CopySetup, { isResumed }: { isResumed: boolean }) {
    this.#setup = setup;
    this.#mayHaveNext = isResumed;
  }

  /** True once it has the whole record. Undefined if the stream broke off first. */
  async takeFrom(stream: Readable): Promise<true | undefined> {
    const { id, sink, log, signal } = this.#setup;
    const reader = new ItemReader(stream);
    for (let item = await reader.item(recordItem); item; item = await reader.item(recordItem)) {
      signal.throwIfAborted();
      if ('end' in item) return true;
      const { at } = item;
      const size = 'key' in item ? item.size : JSON.stringify(item).length;
      log.requireRoom(size);
      if ('entry' in item) {
        journalEntry(id, item.writer, item.entry);
        log.add({ from: 'record', at, size });
        continue;
      }
      const { key } = item;
      const bytes = await reader.bytes(size);
      if (!bytes) break;
      // As for a run here, S3 gets no casts.
      if (log.files.has(key) || (CAST_KEY.test(key) && isS3(sink.location))) continue;
      await this.#store({ key, bytes, tried: this.#mayHaveNext });
      this.#mayHaveNext = false;
      log.add({ from: 'record', at, size, key, sha256: sha256(bytes) });
    }
    return undefined;
  }

  /** The far side keeps the original meanwhile, so a store that fails costs only time. */
  async #store(delivery: Delivery): Promise<void> {
    const { sink, signal, onBlocked } = this.#setup;
    for (let tries = 1; ; tries++) {
      const outcome = await deliver(sink, delivery).catch((error: unknown) => ({ error }));
      if (outcome === 'conflict') throw this.#differs(`another writer has stored ${delivery.key}`);
      if (outcome === 'stored') return void (tries > TRIES_BEFORE_TELLING && onBlocked(null));
      if (tries >= TRIES_BEFORE_TELLING) {
        // Temporary names differ on every try, and would make one outage look like many.
        const why = messageOf(outcome.error).replace(/, \w+ '.*$/s, '');
        onBlocked({
          code: 'record-not-stored',
          message: `The record cannot be stored at ${sink.location}: ${why}`,
          hint: 'It is kept on the other machine, and is fetched as soon as it can be stored.',
        });
      }
      await delay(RETRY_MS, undefined, { signal });
    }
  }

  /** Throws `record-copy-differs` unless each seal, and every byte that it covers, has been stored. */
  async check(seals: Ending['seals']): Promise<Binding> {
    const { id, sink, log } = this.#setup;
    const source = manifestSource(id, sink.location);
    const binding: Binding = { location: sink.location, seals: {}, chain_heads: {} };
    const unreadable = (): { value: undefined } => ({ value: undefined });
    for (const [writer, digest] of Object.entries(seals)) {
      const { value: seal } = await readSeal(source, sealKey(writer), requireRoomToParse).catch(
        unreadable,
      );
      if (!seal || sealDigest(seal, sha256) !== digest)
        throw this.#differs(`${sealKey(writer)} is not the one that was sealed`);
      const chains = new Chains(writer, sha256);
      for (let index = 0; index < seal.parts; index++) {
        const name = partKey(writer, index);
        const { value: part } = await readPart(source, name, requireRoomToParse).catch(unreadable);
        if (!part) throw this.#differs(`${name} is missing or damaged`);
        for (const entry of part.records) {
          if (entry.chain !== chains.linkFor(entry))
            throw this.#differs(`${name} breaks its chain`);
          chains.add(entry);
          if (entry.kind === 'gap') continue;
          const key = chunkKey(writer, entry.stream, entry.seq);
          const isThere = isS3(sink.location) || (await source.size(key)) === entry.size;
          if (!isThere || log.files.get(key)?.sha256 !== entry.sha256)
            throw this.#differs(`${key} is missing or altered`);
        }
      }
      for (const [stream, { chain }] of seal.streams) {
        if (chains.streams.get(stream)?.chain !== chain)
          throw this.#differs(`${writer}/${stream} does not end as its seal says`);
      }
      binding.seals[writer] = digest;
      binding.chain_heads[writer] = headsOf(seal);
    }
    return binding;
  }

  #differs(why: string): StudioError {
    const { id, sink } = this.#setup;
    return new StudioError(
      'record-copy-differs',
      `The record at ${sink.location} does not match its seals: ${why}.`,
      `The original is kept on the other machine for now. Copy /var/lib/run/record out of the container ${id}-owner there, or out of the run's pod.`,
    );
  }
}
