/** One sample of Inspect's as the attempts that it tells of: those that were tried again, then its own. */
import { z } from 'zod';
import type { LoggedAttempt } from '../../../format/eval/log.ts';
import { MAX_PLANNED } from '../../../format/eval/plan.ts';
import { STORE_KEY, sealsFromBinding } from '../../../format/record/binding.ts';
import { baseName } from '../../../format/source.ts';
import { type Fields, fieldsOf, itemsOf, type SampleKey, textOf } from './log-json.ts';
import { readableMessages, sampleAccount, scoreNumbers } from './sample-account.ts';

/** Where a sample's store keeps what `mcp --harness` told it of its place. */
const PLACE_KEY = 'range_studio:attempt';
const MESSAGE_CHARACTERS = 20_000;
const FAILURE_CHARACTERS = 2000;

const keySchema = z.object({
  id: z.union([z.string(), z.number()]).transform(String),
  epoch: z.int().min(1).max(MAX_PLANNED),
});
const numbers = { attempt: z.int().min(1), order: z.int().min(1) };
const placeSchema = z.object({
  ...numbers,
  earlier: z.array(
    z.object({ ...numbers, binding: z.unknown().optional(), failure: z.string().nullish() }),
  ),
});

export const keyOf = (sample: unknown): SampleKey => keySchema.parse(sample);

export function ranInRange({ store, sandbox }: Fields): boolean {
  const stored = fieldsOf(store);
  return STORE_KEY in stored || PLACE_KEY in stored || fieldsOf(sandbox).type === 'range';
}

function bindingOf(json: unknown): LoggedAttempt['binding'] {
  if (!json) return null;
  const { location, seals } = fieldsOf(json);
  if (/^\.{0,2}$/.test(baseName(textOf(location)))) throw new Error('a binding names no record');
  return { location: textOf(location), seals: sealsFromBinding(JSON.stringify({ seals })) };
}

const failureOf = (message: unknown): LoggedAttempt['failure'] => ({
  message: textOf(message).slice(0, FAILURE_CHARACTERS) || 'It did not finish.',
});

const UNKNOWN = { scores: {}, binding: null, message_digests: null };

function lastMessageOf(sample: Fields): string | undefined {
  const last = itemsOf(sample.messages).findLast((one) => fieldsOf(one).role === 'assistant');
  // An agent that ends with a `submit` tool has its answer only in the completion.
  const said =
    textOf(fieldsOf(sample.output).completion) ||
    readableMessages({ attachments: sample.attachments, messages: last ? [last] : [] })[0]?.text;
  return said?.slice(-MESSAGE_CHARACTERS);
}

export function attemptsOf(sample: Fields): LoggedAttempt[] {
  const key = keyOf(sample);
  const store = fieldsOf(sample.store);
  const place = placeSchema.optional().parse(store[PLACE_KEY]);
  const errors = itemsOf(sample.error_retries).map((one) => fieldsOf(one).message);
  // Inspect keeps no error of a try that was cancelled, so only a full list lines up with ours.
  const isLinedUp = errors.length === place?.earlier.length;
  const earlier = place
    ? place.earlier.map(({ binding, failure, ...its }, index) => ({
        ...its,
        binding: bindingOf(binding),
        failure: failureOf(isLinedUp ? errors[index] : failure),
      }))
    : errors.map((message, index) => ({ attempt: index + 1, failure: failureOf(message) }));
  const own: LoggedAttempt = {
    ...key,
    attempt: place?.attempt ?? earlier.length + 1,
    ...(place && { order: place.order }),
    state: sample.error ? 'crashed' : 'ended',
    binding: bindingOf(store[STORE_KEY]),
    ...sampleAccount(sample),
    failure: sample.error ? failureOf(fieldsOf(sample.error).message) : null,
    last_message: lastMessageOf(sample),
  };
  return [
    ...earlier.map((one) => ({ ...key, state: 'crashed' as const, ...UNKNOWN, ...one })),
    own,
  ];
}

/** All that a sample's line in the log's summaries tells. */
export function summarisedAttempt(json: unknown): LoggedAttempt {
  const { scores, error, retries } = fieldsOf(json);
  return {
    ...keyOf(json),
    ...UNKNOWN,
    attempt: (Number.isInteger(retries) ? Number(retries) : 0) + 1,
    state: typeof error === 'string' ? 'crashed' : 'ended',
    scores: scoreNumbers(scores),
    failure: typeof error === 'string' ? failureOf(error) : null,
  };
}
