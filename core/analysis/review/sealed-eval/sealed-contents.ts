/** What a sealed eval holds, wherever it was unpacked. */
import { StudioError } from '../../../base/errors.ts';
import { parseForSchema, tryParse } from '../../../base/json.ts';
import type { EvalLog } from '../../../format/eval/log.ts';
import { ownLogSchema } from '../../../format/eval/sealed.ts';
import { SEALED_NAMES as NAMES } from '../../../format/eval/sealed-layout.ts';

export const MAX_LOG_BYTES = 256 * 2 ** 20;

function noLog(): StudioError {
  const message = 'This sealed eval holds no log that can be read.';
  return new StudioError('invalid-eval-log', message, 'Ask the sender to seal it again.');
}

export function parseOwnLog(text: string): EvalLog {
  const log = tryParse(ownLogSchema, parseForSchema(text));
  if (!log) throw noLog();
  return log;
}

/** From the names at its top and in its root folder: its log, and what is no part of an eval. */
export function sortOut(top: string[], inRoot: string[]): { log: string; unlisted: string[] } {
  const log = [NAMES.zippedLog, NAMES.jsonLog, NAMES.ownLog].find((name) => inRoot.includes(name));
  if (!log) throw noLog();
  const own = [log, NAMES.note, NAMES.evidence, NAMES.receipts];
  const outside = top.filter((name) => name !== NAMES.root);
  return { log, unlisted: [...outside, ...inRoot.filter((name) => !own.includes(name))] };
}
