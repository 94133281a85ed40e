/**
 * A `Session` outlasts the connections that it travels over. Each side keeps what it has sent until
 * the other has counted it, and sends the rest again on the next `Wire`. Whatever uses its channels,
 * a terminal or a command, sees a cut connection only as a pause.
 */
import type { Duplex } from 'node:stream';
import { closed, frameReader } from '../../runtime/channel/frames.ts';
import { Channels, type OnOpen } from './channels.ts';

const [DATA, NOTE] = [1, 2];
const LONGEST_NOTE = 1024;
const COUNT_EVERY_BYTES = 2 ** 18;
const BEAT_MS = 5000;
/** Counted in beats, not by the clock, so that a side that was asleep or starved blames nobody. */
const SILENT_BEATS = { greeting: 12, later: 4 };

type Note = Record<string, unknown>;

/** One connection. Each side's first note is its greeting, and the later ones count bytes received. */
export class Wire {
  readonly ended: Promise<void>;
  readonly #connection: Duplex;
  #session: Session | undefined;
  #note = '';
  #silentBeats = 0;

  /** `greet` gives the session that this wire is to carry, or nothing to carry none. */
  constructor(connection: Duplex, greet: (greeting: Note) => Session | undefined) {
    this.#connection = connection;
    const hear = (note: Note): void => {
      if (this.#session) {
        this.#session.confirm(note.received);
        return;
      }
      this.#session = greet(note);
      this.#session?.resumeOn(this, note.received);
    };
    const read = frameReader((kind, bytes) => {
      if (connection.destroyed) return;
      if (kind === DATA && this.#session) return this.#session.receive(bytes);
      const lines = (this.#note + bytes.toString('latin1')).split('\n');
      this.#note = lines.pop() ?? '';
      if (kind !== NOTE || this.#note.length > LONGEST_NOTE) throw new Error('not a note');
      for (const line of lines) hear(JSON.parse(line));
    });
    connection.on('data', (bytes: Buffer) => {
      this.#silentBeats = 0;
      try {
        read(bytes);
      } catch {
        this.cut();
      }
    });
    const beats = setInterval(() => this.#beat(), BEAT_MS).unref();
    this.ended = closed(connection).then(() => {
      clearInterval(beats);
      this.cut();
    });
  }

  note(note: Note): void {
    this.#send(NOTE, Buffer.from(`${JSON.stringify(note)}\n`));
  }

  data(bytes: Buffer): void {
    this.#send(DATA, bytes);
  }

  cut(): void {
    this.#connection.destroy();
  }

  #beat(): void {
    if (++this.#silentBeats > SILENT_BEATS[this.#session ? 'later' : 'greeting']) this.cut();
    else this.#session?.count();
  }

  #send(kind: number, bytes: Buffer): void {
    if (this.#connection.destroyed) return;
    const header = Buffer.alloc(8);
    header[0] = kind;
    header.writeUInt32BE(bytes.length, 4);
    this.#connection.write(Buffer.concat([header, bytes]));
  }
}

/** What it keeps is bounded by what its channels may have on their way. */
export class Session {
  readonly channels: Channels;
  /** What a greeting must tell the other side. */
  received = 0;
  #counted = 0;
  #sent = 0;
  #confirmed = 0;
  readonly #unconfirmed: Buffer[] = [];
  #wire: Wire | undefined;

  constructor(onOpen?: OnOpen) {
    this.channels = new Channels((bytes) => {
      this.#unconfirmed.push(bytes);
      this.#sent += bytes.length;
      this.#wire?.data(bytes);
    }, onOpen);
  }

  resumeOn(wire: Wire, receivedThere: unknown): void {
    this.#wire?.cut();
    this.confirm(receivedThere);
    this.#wire = wire;
    for (const bytes of this.#unconfirmed) wire.data(bytes);
  }

  receive(bytes: Buffer): void {
    this.received += bytes.length;
    if (this.received - this.#counted >= COUNT_EVERY_BYTES) this.count();
    this.channels.receive(bytes);
  }

  count(): void {
    this.#counted = this.received;
    this.#wire?.note({ received: this.received });
  }

  confirm(received: unknown): void {
    if (typeof received !== 'number' || !(received >= this.#confirmed && received <= this.#sent))
      throw new Error(`The other side counts ${received} bytes, of ${this.#sent} sent.`);
    let [left, whole] = [received - this.#confirmed, 0];
    for (const bytes of this.#unconfirmed) {
      if (bytes.length > left) {
        this.#unconfirmed[whole] = bytes.subarray(left);
        break;
      }
      left -= bytes.length;
      whole += 1;
    }
    this.#unconfirmed.splice(0, whole);
    this.#confirmed = received;
  }

  close(): void {
    this.#wire?.cut();
    this.channels.close();
  }
}
