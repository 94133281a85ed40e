/** An eval that is stored on this machine, or has a log of Inspect's, or both. */
import { stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { listFolder, unlessMissing } from '../../base/files.ts';
import { evalPath, recordsFolder } from '../../base/state-paths.ts';
import type { EvalLog } from '../../format/eval/log.ts';
import { PLAN_FILE } from '../../format/eval/sealed-layout.ts';
import { placeOfRun } from '../../format/eval/stored.ts';
import { baseName } from '../../format/source.ts';
import { AttemptLog } from '../../storage/eval/attempt-log.ts';
import {
  isStoredEval,
  planTimestampOf,
  readStoredEval,
  type StoredEval,
} from '../../storage/eval/read-eval.ts';
import { evidenceFolderOf, readEvalLog, recordOf } from '../review/eval-log/eval-log.ts';
import { logFormat } from '../review/eval-log/log-format.ts';
import {
  contentsIn,
  type EvalContents,
  type EvalSource,
  notAnEval,
  planFrom,
} from './eval-contents.ts';

/** A smaller log is read whole in about the time that a process takes to start. */
const SKIMMED_FROM_BYTES = 2 ** 20;
/** No file changes when the process that plays an eval dies. */
const LIVENESS_MS = 5000;

async function stampOf(path: string | undefined): Promise<string> {
  const stats = path === undefined ? undefined : await unlessMissing(stat(path));
  return `${stats?.ino} ${stats?.size} ${stats?.mtimeMs} ${stats?.ctimeMs}`;
}

async function ownContents({ planBytes, log }: StoredEval): Promise<EvalContents> {
  const bound = log.attempts.flatMap(({ binding }) => binding?.location ?? []);
  const names = new Set(bound.map(baseName));
  const running = new Set(log.attempts.map(({ state, order }) => state === 'running' && order));
  const unbound = (await listFolder(recordsFolder())).filter((name) => {
    const place = names.has(name) ? undefined : placeOfRun(name);
    return place?.eval === log.id && !running.has(place.order);
  });
  const locations = new Set([...bound, ...unbound.map((name) => join(recordsFolder(), name))]);
  return {
    ...planFrom(planBytes),
    planResponse: await planTimestampOf(log.id),
    log,
    places: [...locations].map((location) => ({ location })),
    logFile: null,
  };
}

/** The records that a log binds may be where they were written, if they do not lie beside it. */
async function contentsBeside(logFile: string, log: EvalLog): Promise<EvalContents> {
  const folder = await evidenceFolderOf(logFile, log);
  const locate = (binding: { location: string }): Promise<string> => recordOf(logFile, binding);
  // Any other folder may be shared with runs that are none of this eval's.
  const isOwn =
    folder.endsWith('.evidence') || (await unlessMissing(stat(join(folder, PLAN_FILE))));
  return { ...(await contentsIn(isOwn ? folder : undefined, log, locate)), logFile };
}

/** Inspect logs a sample only once it has ended, and cannot log its own death. The store knows both. */
function withRunning(log: EvalLog, stored: EvalLog): EvalLog {
  if (log.status !== 'running') return log;
  if (stored.status === 'crashed') return { ...log, status: 'crashed' };
  const logged = new Set(log.attempts.map(({ order }) => order));
  const running = stored.attempts.filter(
    ({ state, order }) => state === 'running' && !logged.has(order),
  );
  return { ...log, attempts: [...log.attempts, ...running] };
}

export class LocalEval implements EvalSource {
  readonly name: string;
  readonly #signal: AbortSignal | undefined;
  readonly #givenLog: string | undefined;
  #id: string | undefined;
  #reader: AttemptLog | undefined;
  #stored: StoredEval | undefined;
  #inspect: { stamp: string; log: EvalLog | undefined } | undefined;

  constructor(given: { id: string } | { logFile: string }, signal?: AbortSignal) {
    this.#signal = signal;
    if ('id' in given) this.#id = given.id;
    else this.#givenLog = resolve(given.logFile);
    this.name = this.#givenLog ?? evalPath(this.#id);
  }

  get #logFile(): string | undefined {
    return this.#givenLog ?? this.#stored?.inspectLog;
  }

  async skim(): Promise<EvalLog | undefined> {
    await this.#readStored();
    const file = this.#logFile;
    if (file === undefined || (await logFormat(file)) !== 'eval') return undefined;
    if ((await stat(file)).size < SKIMMED_FROM_BYTES) return undefined;
    return readEvalLog(file, { skim: true, signal: this.#signal });
  }

  async stamp(): Promise<string> {
    const stored = this.#id && (await stampOf(evalPath(this.#id, 'log.jsonl')));
    const beat = this.#stored?.log.status === 'running' && Math.floor(Date.now() / LIVENESS_MS);
    return `${stored} ${beat} ${await stampOf(this.#logFile)}`;
  }

  async read(): Promise<EvalContents> {
    await this.#readStored();
    const file = this.#logFile;
    if (file === undefined) return ownContents(this.#stored as StoredEval);
    const contents = await contentsBeside(file, await this.#readInspects(file));
    const id = contents.plan?.plan?.id;
    if (
      this.#id === undefined &&
      contents.log.status === 'running' &&
      id &&
      (await isStoredEval(id))
    ) {
      this.#id = id;
      await this.#readStored();
    }
    const stored = this.#stored;
    if (stored?.inspectLog !== file) return contents;
    const isPlanless = !contents.plan && !this.#givenLog && contents.places.length === 0;
    return {
      ...contents,
      ...(isPlanless && planFrom(stored.planBytes)),
      log: withRunning(contents.log, stored.log),
    };
  }

  async #readStored(): Promise<void> {
    if (this.#id === undefined) return;
    this.#reader ??= new AttemptLog(this.#id);
    this.#stored = await readStoredEval(this.#id, this.#reader);
  }

  async #readInspects(file: string): Promise<EvalLog> {
    const stamp = await stampOf(file);
    const last = this.#inspect;
    if (last?.stamp !== stamp) {
      const log = await readEvalLog(file, { signal: this.#signal }).catch((error: unknown) => {
        // Inspect may be in the middle of writing it.
        const isRunning = (last?.log ?? this.#stored?.log)?.status === 'running';
        if (!isRunning || this.#signal?.aborted) throw error;
        return last?.log;
      });
      this.#inspect = { stamp, log };
    }
    return this.#inspect?.log ?? this.#withoutLog(file);
  }

  /** Its records still tell what was played. */
  #withoutLog(file: string): EvalLog {
    if (!this.#stored) throw notAnEval(file);
    const { log } = this.#stored;
    const cut = log.status === 'running' ? null : `Inspect's log is no longer at ${file}`;
    return { ...log, attempts: [], headline: null, cut };
  }
}
