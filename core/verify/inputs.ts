/** All that `verify` is given besides its source. */
import type { RoomCheck } from '../base/lines.ts';
import type { ExpectedSeals } from '../format/record/format.ts';
import type { Source } from '../format/source.ts';
import type { Observed, RunOutcome, VerifyProgress } from './report.ts';

/** Where an anchor came from. Any can fail the evidence, but only one from outside vouches for it. */
export type Origin = 'outside' | 'inside' | 'unknown';

/** What is held apart from the evidence, to check it against. An origin left out is unknown. */
export interface Anchors {
  /** For a record. */
  seals?: ExpectedSeals;
  /** For a journal or vault: the hash of an entry that must be in the chain. */
  head?: string;
  digestOrigin?: Origin;
  /** For a vault, as PEM text: the signature must verify with it. */
  publicKey?: string;
  keyOrigin?: Origin;
  /** The seals that the reviewer's own machine kept for one of these runs. */
  keptSeals?(leaseIds: (string | null)[]): Promise<ExpectedSeals | undefined>;
  trustedKeys?: TrustedKey[];
  /** The root certificates of the timestamp authorities that the reviewer trusts, as PEM text. */
  timestampRoots?: string;
  /** They were given for this evidence, which must then have a timestamp that leads to one. */
  requiresTimestamp?: boolean;
}

/** SHA-256, in hex. Text is hashed as UTF-8. */
export interface Hash {
  of(content: Uint8Array | string): string;
  /** For chunks, where `of` is slow. */
  ofMany?(bytes: Uint8Array): Promise<string>;
  start(): { update(bytes: Uint8Array): unknown; digest(encoding: 'hex'): string };
}

export interface PublicKey {
  /** The SHA-256 of its DER form, in hex. */
  id: string;
  /** By ECDSA on P-256 with SHA-256. The signature is DER, in base64. */
  verifies(message: Uint8Array, signature: string): Promise<boolean>;
}

export interface TrustedKey {
  name: string;
  key: PublicKey;
}

export interface Platform {
  hash: Hash;
  /** Rejects what is not a PEM public key. */
  readKey(pem: string): Promise<PublicKey>;
  /** For a key or a signature, which an editor may have saved in another encoding. */
  readText(bytes: Uint8Array): string;
  requireRoomToParse?: RoomCheck;
}

/** Sees each verified chunk of each declared capture, so that a policy needs no second reading. */
export type CaptureVisitor = (pcap: Uint8Array, stream: string, key: string) => void;

/** The JSON objects in a stream, as far as its chain holds. */
type StreamLines = (writer: string, stream: string) => Promise<Record<string, unknown>[]>;

/** Works out containment and the score, from what the checks read anyway. */
export interface Analysis {
  /** Called only for a record that has a coverage stream. */
  watchCaptures(): Promise<CaptureVisitor>;
  outcome(linesOf: StreamLines, observed: Observed): Promise<RunOutcome>;
}

export interface Options extends Platform {
  /** Replays a record's chains, and reads no chunk. */
  shallow?: boolean;
  /** A quicker way to hash the source's files, such as on several threads. */
  digester?: Digester;
  /** Without it, a record that declares a containment policy cannot be green. */
  startAnalysis?(): Analysis;
  /** The record came in something signed, whose signer answers for what is withheld from it. */
  acceptsWithheld?: boolean;
  onProgress?(progress: VerifyProgress): void;
}

/** What every check is handed. */
export interface Evidence extends Options {
  source: Source;
  keys: string[];
  digester: Digester;
}

export interface ChunkFile {
  key: string;
  size: number;
}

/** Hashes files, one call at a time. */
export interface Digester {
  /** Says that `digest` will be asked for these files in this order, so that work may start early. */
  expect?(files: ChunkFile[]): void;
  /** Undefined when the file does not have that size. */
  digest(key: string, size: number): Promise<string | undefined>;
}

/** Small enough to stay in the processor's cache between the read and the hash. */
export const BLOCK_BYTES = 256 * 1024;

export function inlineDigester(source: Source, hash: Hash, blockBytes = BLOCK_BYTES): Digester {
  const block = new Uint8Array(blockBytes);
  return {
    async digest(key: string, size: number): Promise<string | undefined> {
      const hashing = hash.start();
      for (let offset = 0; offset <= size; offset += blockBytes) {
        const count = await source.read(key, offset, block);
        hashing.update(block.subarray(0, count));
        if (count < blockBytes) return offset + count === size ? hashing.digest('hex') : undefined;
      }
      return undefined;
    },
  };
}
