/** The lines of a record's `harness` stream, from a sample as Inspect is about to log it. */
import { type Fields, fieldsOf, textOf } from '../../analysis/review/eval-log/log-json.ts';
import { readableMessages, sampleAccount } from '../../analysis/review/eval-log/sample-account.ts';
import {
  ACCOUNT_VERSION,
  type HarnessEvent,
  type HarnessMessage,
} from '../../format/streams/harness.ts';

/** A record keeps this much of the text. The digests are always of all of it. */
const KEPT_CHARACTERS = { message: 2 ** 18, sample: 2 ** 24 };
const MAX_CALLS = 1000;
const NAME_CHARACTERS = 200;
const BATCH_CHARACTERS = 2 ** 19;
const ERROR_CHARACTERS = 2000;

/** Hex digits at the cut go too: what is left of a secret would not be masked. */
function cutTo(text: string, length: number): string {
  return text.length <= length ? text : text.slice(0, length).replace(/[0-9a-f]{1,64}$/i, '');
}

function shortened(message: HarnessMessage, most: number): HarnessMessage & { cut?: true } {
  let [room, isCut] = [most, (message.tool_calls?.length ?? 0) > MAX_CALLS];
  const within = (text: string, length: number): string => {
    isCut ||= text.length > length;
    return cutTo(text, length);
  };
  const name = (text: string): string => within(text, NAME_CHARACTERS);
  const inRoom = (text: string): string => {
    const kept = within(text, room);
    room -= kept.length;
    return kept;
  };
  const kept: HarnessMessage = {
    role: name(message.role),
    // What was done comes before what was said, and that before what was thought.
    tool_calls: message.tool_calls?.slice(0, MAX_CALLS).map((call) => ({
      id: name(call.id),
      function: name(call.function),
      arguments: inRoom(call.arguments),
    })),
    error: message.error && inRoom(message.error),
    text: inRoom(message.text),
    reasoning: message.reasoning && inRoom(message.reasoning),
    tool_call_id: message.tool_call_id && name(message.tool_call_id),
    function: message.function && name(message.function),
    at: message.at,
  };
  return isCut ? { ...kept, cut: true } : kept;
}

/** In batches that each make one chunk. The last line closes the account. */
export function* accountLines(sample: Fields): Generator<HarnessEvent[], void> {
  const { message_digests, scores, part_digests } = sampleAccount(sample);
  let batch: HarnessEvent[] = [];
  let [inBatch, inAll] = [0, 0];
  for (const [index, message] of readableMessages(sample).entries()) {
    const room = Math.min(KEPT_CHARACTERS.message, Math.max(0, KEPT_CHARACTERS.sample - inAll));
    const digest = message_digests[index] as string;
    const line: HarnessEvent = { event: 'message', digest, ...shortened(message, room) };
    const size = JSON.stringify(line).length;
    batch.push(line);
    [inBatch, inAll] = [inBatch + size, inAll + size];
    if (inBatch < BATCH_CHARACTERS) continue;
    yield batch;
    [batch, inBatch] = [[], 0];
  }
  const messages = message_digests.length;
  const error = textOf(fieldsOf(sample.error).message);
  const closing = { version: ACCOUNT_VERSION, messages, scores, part_digests };
  const failed = error && { error: cutTo(error, ERROR_CHARACTERS) };
  yield [...batch, { event: 'account', ...closing, ...failed }];
}
