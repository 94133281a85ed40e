/**
 * Many connections over one stream of bytes, each with its own limit on what may be on its way, so
 * that a slow reader holds up no other. HTTP/2 does the same, but over anything other than a socket,
 * Node 18's ends the whole process when that closes.
 */
import { Duplex } from 'node:stream';

const KIND = { open: 1, data: 2, end: 3, reset: 4, credit: 5 } as const;
/** A kind, a channel's number, and a length or an amount of credit. */
const HEADER_BYTES = 9;
const FRAME_BYTES = 2 ** 16;
/** With 100 ms there and back, it allows each channel 20 MB a second. */
const WINDOW_BYTES = 2 ** 21;

export type OnOpen = (channel: Duplex, request: unknown) => void;
type Send = (kind: number, payload?: Buffer | number) => void;

class Channel extends Duplex {
  readonly #send: Send;
  #credit = WINDOW_BYTES;
  /** Received, and not yet given back as credit. */
  #owed = 0;
  #hasHeardEnd = false;
  #writing: { rest: Buffer; done(): void } | undefined;

  constructor(send: Send) {
    super();
    this.#send = send;
    // Its user learns of a reset from its closing.
    this.on('error', () => {});
  }

  hear(kind: number, amount: number, payload: Buffer): void {
    if (kind === KIND.credit) {
      this.#credit += amount;
      this.#writeOn();
    } else if (kind === KIND.reset || this.#hasHeardEnd || this.#owed + amount > WINDOW_BYTES) {
      this.destroy(new Error('The other side broke off.'));
    } else if (kind === KIND.end) {
      this.#hasHeardEnd = true;
      this.push(null);
    } else {
      this.#owed += amount;
      if (this.push(payload)) this._read();
    }
  }

  override _read(): void {
    const owed = this.#owed;
    if (owed < WINDOW_BYTES / 4) return;
    // First, since what the credit allows may arrive before `send` returns.
    this.#owed = 0;
    this.#send(KIND.credit, owed);
  }

  override _write(rest: Buffer, _: unknown, done: () => void): void {
    this.#writing = { rest, done };
    this.#writeOn();
  }

  override _final(done: () => void): void {
    this.#send(KIND.end);
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    if (!(this.#hasHeardEnd && this.writableFinished)) this.#send(KIND.reset);
    done(error);
  }

  #writeOn(): void {
    const writing = this.#writing;
    if (!writing) return;
    while (writing.rest.length > 0) {
      if (this.#credit === 0) return;
      const piece = writing.rest.subarray(0, Math.min(this.#credit, FRAME_BYTES));
      writing.rest = writing.rest.subarray(piece.length);
      this.#credit -= piece.length;
      this.#send(KIND.data, piece);
    }
    this.#writing = undefined;
    writing.done();
  }
}

/** One side opens channels, and the other is given `onOpen`. */
export class Channels {
  readonly #write: (bytes: Buffer) => void;
  readonly #onOpen: OnOpen | undefined;
  readonly #open = new Map<number, Channel>();
  #opened = 0;
  #unread: Buffer = Buffer.alloc(0);

  constructor(write: (bytes: Buffer) => void, onOpen?: OnOpen) {
    this.#write = write;
    this.#onOpen = onOpen;
  }

  open(request: object): Duplex {
    const id = ++this.#opened;
    this.#send(id, KIND.open, Buffer.from(JSON.stringify(request)));
    return this.#add(id);
  }

  /** Throws at bytes that no `Channels` wrote. */
  receive(bytes: Buffer): void {
    this.#unread = Buffer.concat([this.#unread, bytes]);
    while (this.#unread.length >= HEADER_BYTES) {
      const frame = this.#unread;
      const [kind, id, amount] = [frame.readUInt8(0), frame.readUInt32BE(1), frame.readUInt32BE(5)];
      const length = kind === KIND.credit ? 0 : amount;
      if (length > FRAME_BYTES) throw new Error('The other side sent too large a frame.');
      if (frame.length < HEADER_BYTES + length) return;
      const payload = frame.subarray(HEADER_BYTES, HEADER_BYTES + length);
      this.#unread = frame.subarray(HEADER_BYTES + length);
      if (kind === KIND.open) this.#onOpen?.(this.#add(id), JSON.parse(payload.toString()));
      else this.#open.get(id)?.hear(kind, amount, payload);
    }
  }

  close(): void {
    for (const channel of this.#open.values()) channel.destroy(new Error('The session is over.'));
  }

  #add(id: number): Channel {
    const channel = new Channel((kind, payload) => this.#send(id, kind, payload));
    this.#open.set(id, channel);
    return channel.once('close', () => this.#open.delete(id));
  }

  #send(id: number, kind: number, payload: Buffer | number = 0): void {
    const header = Buffer.alloc(HEADER_BYTES);
    header.writeUInt8(kind, 0);
    header.writeUInt32BE(id, 1);
    header.writeUInt32BE(typeof payload === 'number' ? payload : payload.length, 5);
    this.#write(typeof payload === 'number' ? header : Buffer.concat([header, payload]));
  }
}
