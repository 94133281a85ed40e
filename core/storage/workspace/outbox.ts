import pLimit from 'p-limit';
import { z } from 'zod';
import { failureOf } from '../../base/remote-failure.ts';
import { LIMITS } from '../../model/definition/limits.ts';

/** Above a file's limit, so that a text too long to save is still kept while it is cut down. */
export const LONGEST_DRAFT = 2 * LIMITS.bytes;

const text = z.string().max(LONGEST_DRAFT);

/** What a window did to some named texts. Sending it twice does no more than sending it once. */
export const editSchema = z.object({
  id: z.uuid(),
  changes: z.record(z.string().min(1).max(8192), z.object({ from: text, to: text })),
  /** The conflicts that it decides. */
  settles: z.array(z.string()),
});

export type Edit = z.output<typeof editSchema>;

function combined(first: Edit, second: Edit): Edit {
  const changes = { ...first.changes };
  for (const [name, { from, to }] of Object.entries(second.changes))
    changes[name] = { from: changes[name]?.from ?? from, to };
  return { id: second.id, changes, settles: [...first.settles, ...second.settles] };
}

/** The edits of one window that the store has not confirmed yet. */
export class Outbox {
  /** The store may have these already, so they are repeated exactly as they were. */
  #sent: Edit[] = [];
  #waiting: Edit | undefined;
  readonly #inTurn = pLimit(1);

  get edits(): Edit[] {
    return this.#waiting ? [...this.#sent, this.#waiting] : [...this.#sent];
  }

  add(changes: Edit['changes'], settles: string[] = []): void {
    const edit = { id: crypto.randomUUID(), changes, settles };
    this.#waiting = this.#waiting ? combined(this.#waiting, edit) : edit;
  }

  /**
   * Sends every edit, after any exchange that is under way. `receive` is for taking the store's
   * texts as the window's own, which is right only if no edit has been added since.
   */
  exchange<Reply>(
    send: (edits: Edit[]) => Promise<Reply>,
    receive: (reply: Reply) => void,
  ): Promise<Reply> {
    return this.#inTurn(async () => {
      const [earlier, newest] = [this.#sent, this.#waiting];
      this.#sent = this.edits;
      this.#waiting = undefined;
      const reply = await send(this.#sent).catch((error: unknown) => {
        if (newest && failureOf(error).code !== 'connection-lost') this.#takeBack(earlier, newest);
        throw error;
      });
      this.#sent = [];
      receive(reply);
      return reply;
    });
  }

  /** A refused edit joins the next one, which may mend it. Repeated as it is, it would block all. */
  #takeBack(earlier: Edit[], refused: Edit): void {
    this.#sent = earlier;
    this.#waiting = this.#waiting ? combined(refused, this.#waiting) : refused;
  }
}
