import { StudioError } from '../../base/errors.ts';
import { TOO_LARGE } from '../../model/definition/yaml-syntax.ts';
import {
  emptyHistory,
  type History,
  interrupt,
  record,
  type Texts,
  type Travel,
} from '../../model/edit/history.ts';
import type { Conflict } from './drafted-files.ts';
import type { DraftReply, DraftRequest } from './drafts.ts';
import { type Edit, LONGEST_DRAFT, Outbox } from './outbox.ts';
import type { DiskFile } from './text-file.ts';

export interface WorkingState {
  /** Every file that has been read, as edited. */
  texts: Texts;
  /** Each of them as it is on disk. */
  saved: Readonly<Record<string, DiskFile>>;
  conflicts: readonly Conflict[];
  /** Whether the unsaved edits were left by a studio that has ended. */
  isRecovered: boolean;
  history: History;
}

export const NOTHING_OPEN: WorkingState = {
  texts: {},
  saved: {},
  conflicts: [],
  isRecovered: false,
  history: emptyHistory,
};

export interface Surroundings {
  send(request: DraftRequest): Promise<DraftReply>;
  /** Told of each new state, and of the files whose text someone else changed. */
  changed?(state: WorkingState, byOthers: string[]): void;
  /** Someone else's change is about to be shown. An edit made now still goes before it. */
  interrupting?(): void;
}

export function unsavedFiles({ texts, saved }: Pick<WorkingState, 'texts' | 'saved'>): string[] {
  return Object.keys(texts).filter((file) => texts[file] !== (saved[file]?.text ?? ''));
}

/** Keeps the old object where nothing differs, so that what is derived from it is not redone. */
function updated<T>(
  old: Readonly<Record<string, T>>,
  entries: [string, T][],
  isAlike: (a: T, b: T) => boolean,
): Readonly<Record<string, T>> {
  const news = entries.filter(
    ([key, value]) => old[key] === undefined || !isAlike(old[key], value),
  );
  return news.length > 0 ? { ...old, ...Object.fromEntries(news) } : old;
}

/** One window's view of a range's draft. Edits show at once, and reach the draft by `exchange`. */
export class WorkingCopy {
  readonly outbox = new Outbox();
  readonly #surroundings: Surroundings;
  #state = NOTHING_OPEN;

  constructor(surroundings: Surroundings) {
    this.#surroundings = surroundings;
  }

  get state(): WorkingState {
    return this.#state;
  }

  /** Makes one undoable step of new texts for some of the open files. */
  edit(changed: Texts, group?: string): void {
    const { texts: before, history } = this.#state;
    if (Object.keys(changed).every((file) => changed[file] === before[file])) return;
    const texts = { ...before, ...changed };
    this.#move({ texts, history: record(history, before, texts, group) });
  }

  /** Undoes or redoes one of this window's steps. */
  travel(step: (history: History, texts: Texts) => Travel): Travel {
    const travelled = step(this.#state.history, this.#state.texts);
    this.#move({ texts: travelled.texts, history: travelled.history });
    return travelled;
  }

  /** Taking the other side's lines is a step, so undo brings back those that they replaced. */
  resolve(id: string, keep: 'mine' | 'theirs'): void {
    const { texts, history, conflicts } = this.#state;
    const conflict = conflicts.find((one) => one.id === id);
    // A conflict describes the texts as the draft last had them.
    if (!conflict || this.outbox.edits.length > 0) return;
    const { file } = conflict;
    const [merged, chosen] = [conflict.mine, conflict[keep]].map((text) => ({
      ...texts,
      [file]: text,
    })) as [Texts, Texts];
    this.outbox.add({ [file]: { from: texts[file] ?? '', to: conflict[keep] } }, [id]);
    const interrupted = interrupt(history, texts);
    this.#set({
      texts: chosen,
      history: keep === 'mine' ? interrupted : record(interrupted, merged, chosen),
      conflicts: conflicts.filter((one) => one !== conflict),
    });
  }

  /** Goes back to what is on disk, as one undoable step. */
  discard(files: readonly string[] = unsavedFiles(this.#state)): void {
    this.edit(Object.fromEntries(files.map((file) => [file, this.#state.saved[file]?.text ?? ''])));
  }

  /** Carries on with the history that this window had before a reload. */
  resume(history: History): void {
    this.#set({ history });
  }

  /** Sends this window's edits and takes in everyone else's. `opens` names further files to read. */
  exchange({
    opens = [],
    ...wishes
  }: {
    opens?: string[];
    saves?: boolean;
    claims?: boolean;
  } = {}): Promise<DraftReply> {
    const send = async (edits: Edit[]): Promise<DraftReply> => {
      const changes = edits.flatMap((edit) => Object.values(edit.changes));
      if (changes.some(({ to }) => to.length > LONGEST_DRAFT)) throw StudioError.from(TOO_LARGE);
      const open = Object.keys(this.#state.texts);
      const claims = open.length > 0 && !this.#state.isRecovered;
      return this.#surroundings.send({
        files: [...new Set([...open, ...opens])],
        edits,
        claims,
        ...wishes,
      });
    };
    return this.outbox.exchange(send, (reply) => this.#receive(reply));
  }

  #receive({ files, conflicts, isRecovered }: DraftReply): void {
    const differs = (file: string): boolean =>
      (this.#state.texts[file] ?? files[file]?.text) !== files[file]?.text;
    const isBehind = (): boolean => this.outbox.edits.length > 0;
    if (!isBehind() && Object.keys(files).some(differs)) this.#surroundings.interrupting?.();
    const { texts, saved, history } = this.#state;
    // A reply that lacks this window's latest edits would undo them. The next one will have them.
    const taken = Object.entries(files).filter(
      ([file]) => !isBehind() || texts[file] === undefined,
    );
    const byOthers = taken.map(([file]) => file).filter(differs);
    this.#set(
      {
        texts: updated(
          texts,
          taken.map(([file, { text }]) => [file, text]),
          Object.is,
        ),
        saved: updated(
          saved,
          taken.map(([file, found]) => [file, found.saved]),
          (a, b) => a.digest === b.digest,
        ),
        history: byOthers.length > 0 ? interrupt(history, texts) : history,
        ...(isBehind() ? {} : { conflicts, isRecovered }),
      },
      byOthers,
    );
  }

  #move(next: Pick<WorkingState, 'texts' | 'history'>): void {
    const changes = Object.entries(next.texts)
      .map(([file, to]) => [file, { from: this.#state.texts[file] ?? '', to }] as const)
      .filter(([, { from, to }]) => from !== to);
    if (changes.length > 0) this.outbox.add(Object.fromEntries(changes));
    this.#set({ ...next, isRecovered: false });
  }

  #set(change: Partial<WorkingState>, byOthers: string[] = []): void {
    this.#state = { ...this.#state, ...change };
    this.#surroundings.changed?.(this.#state, byOthers);
  }
}
