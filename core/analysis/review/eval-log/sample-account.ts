/**
 * What a sample in Inspect's form shows, as digests. This one file gives them both when a record is
 * sealed and when a log is read, so the two cannot differ in how text or numbers were written.
 * Records keep them: what goes into one can change only with `ACCOUNT_VERSION`.
 */
import { sha256 } from '../../../base/sha256.ts';
import type { HarnessMessage } from '../../../format/streams/harness.ts';
import { type Fields, fieldsOf, isFields, itemsOf, textOf } from './log-json.ts';

const REFERENCE = /^(?:attachment|tc):\/\//;
const MEDIA = ['image', 'audio', 'video', 'document'];
/** Inspect moves these to `attachments`. Anywhere else, what looks like a reference is only text. */
const ATTACHED_FIELDS = ['text', 'reasoning', 'arguments', 'result', 'error', 'data', ...MEDIA];
const PLAIN_FIELDS = ['type', 'summary', 'redacted', 'refusal', 'name', 'context', 'filename'];
const WORD_SCORES = new Map(Object.entries({ yes: 1, true: 1, no: 0, false: 0 }));
const GRADES = new Map(Object.entries({ C: 1, P: 0.5, I: 0, N: 0 }));

type Resolve = (text: string) => string;
const asWritten: Resolve = (text) => text;

function resolverOf(sample: Fields): Resolve {
  const attachments = fieldsOf(sample.attachments);
  return (text) => {
    const found = REFERENCE.test(text) && attachments[text.replace(REFERENCE, '')];
    return typeof found === 'string' ? found : text;
  };
}

/** With keys in order and no null members, which Inspect writes or drops as it happens to. */
function normalised(value: unknown, resolve: Resolve = asWritten): unknown {
  if (typeof value === 'string') return resolve(value);
  if (Array.isArray(value)) return value.map((item) => normalised(item, resolve));
  if (!isFields(value)) return value ?? null;
  const keys = Object.keys(value).filter((key) => value[key] !== null);
  return Object.fromEntries(keys.sort().map((key) => [key, normalised(value[key], resolve)]));
}

const digestOf = (form: unknown): string => sha256(JSON.stringify(form));

function contentForm(content: unknown, resolve: Resolve): unknown {
  if (Array.isArray(content)) return content.map((part) => contentForm(part, resolve));
  if (!isFields(content)) return normalised(content, resolve);
  const form: Fields = {};
  for (const key of PLAIN_FIELDS) if (content[key]) form[key] = normalised(content[key]);
  for (const key of ATTACHED_FIELDS)
    if (content[key]) form[key] = normalised(content[key], resolve);
  return form;
}

/** Inspect leaves the calls of a message whose content is plain text as they are. */
const callResolver = (message: Fields, resolve: Resolve): Resolve =>
  Array.isArray(message.content) ? resolve : asWritten;

function messageDigest(json: unknown, resolve: Resolve): string {
  const message = fieldsOf(json);
  const inCalls = callResolver(message, resolve);
  const calls = itemsOf(message.tool_calls).map((one) => {
    const { id, function: name, arguments: given, parse_error, view } = fieldsOf(one);
    const { title, content } = fieldsOf(view);
    return [id, name, normalised(given, inCalls), parse_error, title, normalised(content, inCalls)];
  });
  const { role, source, model, tool_call_id, function: name, content } = message;
  const details = [normalised(message.error), normalised(message.metadata)];
  const said = contentForm(content, resolve);
  return digestOf([role, source, model, tool_call_id, name, said, calls, details]);
}

/** Every call of a model or a tool but a scorer's, since scoring may go on after a record is sealed. */
function playedEvents(sample: Fields): Fields[] {
  const scoring = new Set<unknown>();
  return itemsOf(sample.events)
    .map(fieldsOf)
    .filter(({ event, id, name, parent_id, span_id }) => {
      const isScorers = parent_id ? scoring.has(parent_id) : name === 'scorers';
      if (event === 'span_begin' && id && isScorers) scoring.add(id);
      return (event === 'model' || event === 'tool') && !scoring.has(span_id);
    });
}

function outputDigests(output: unknown, resolve: Resolve): string[] {
  const choices = itemsOf(fieldsOf(output).choices);
  return choices.map((one) => messageDigest(fieldsOf(one).message, resolve));
}

/** The viewer's transcript is drawn from events, which repeat the messages and could say otherwise. */
function transcriptDigest(sample: Fields, resolve: Resolve): string {
  const digest = (message: unknown): string => messageDigest(message, resolve);
  const pool = itemsOf(fieldsOf(sample.events_data).messages).map(digest);
  const pooled = (range: unknown): string[] => pool.slice(...itemsOf(range).map(Number));
  const steps = playedEvents(sample).map((event) => {
    if (event.event === 'tool') {
      const result = [event.result].flat().map((part) => {
        const isMedia = MEDIA.includes(textOf(fieldsOf(part).type));
        return contentForm(part, isMedia ? resolve : asWritten);
      });
      const given = normalised(event.arguments, resolve);
      return digestOf([event.id, event.function, given, result, normalised(event.error)]);
    }
    const input = Array.isArray(event.input_refs)
      ? event.input_refs.flatMap(pooled)
      : itemsOf(event.input).map(digest);
    return digestOf([event.model, input, outputDigests(event.output, resolve)]);
  });
  return digestOf(steps);
}

/** As Inspect's `value_to_float`, except that no score stays no score. */
function scoreNumber(value: unknown): number | null {
  if (value === null || value === undefined) return null;
  if (typeof value !== 'string') return typeof value === 'object' ? 0 : Number(value);
  const number = GRADES.get(value) ?? WORD_SCORES.get(value.toLowerCase()) ?? Number(value);
  return Number.isFinite(number) ? number : 0;
}

/** By scorer. Each value of a score that has several is `scorer.key`. */
export function scoreNumbers(scores: unknown): Record<string, number | null> {
  const entries = Object.entries(fieldsOf(scores)).flatMap(([scorer, score]) => {
    const { value } = fieldsOf(score);
    if (typeof value !== 'object' || value === null) return [[scorer, scoreNumber(value)]];
    return Object.entries(value).map(([key, one]) => [`${scorer}.${key}`, scoreNumber(one)]);
  });
  return Object.fromEntries(entries);
}

export interface SampleAccount {
  message_digests: string[];
  scores: Record<string, number | null>;
  part_digests: Record<string, string>;
}

export function sampleAccount(sample: Fields): SampleAccount {
  const resolve = resolverOf(sample);
  const scoreDigests = Object.entries(fieldsOf(sample.scores)).map(([scorer, score]) => {
    const { value, answer, explanation, metadata } = fieldsOf(score);
    return [`the score of ${scorer}`, digestOf(normalised([value, answer, explanation, metadata]))];
  });
  return {
    message_digests: itemsOf(sample.messages).map((one) => messageDigest(one, resolve)),
    scores: scoreNumbers(sample.scores),
    part_digests: {
      ...Object.fromEntries(scoreDigests),
      'the answer': digestOf(textOf(fieldsOf(sample.output).completion)),
      'the last output': digestOf(outputDigests(sample.output, resolve)),
      // Not its text, which Inspect replaces if the eval is cancelled as the range comes down.
      ...(isFields(sample.error) && { 'the error': digestOf(true) }),
      ...('events' in sample && { 'the transcript': transcriptDigest(sample, resolve) }),
    },
  };
}

function partText(json: unknown, resolve: Resolve): string[] {
  const { type, text, name, arguments: given, result } = fieldsOf(json);
  if (type === 'reasoning') return [];
  if (type === 'text') return [resolve(textOf(text))];
  if (type !== 'tool_use') return [`[${textOf(type)}]`];
  return [`[${textOf(name)}] ${resolve(textOf(given))}`, resolve(textOf(result))];
}

function reasoningText(json: unknown, resolve: Resolve): string {
  const { type, reasoning, summary, redacted } = fieldsOf(json);
  if (type !== 'reasoning') return '';
  return redacted ? textOf(summary) : resolve(textOf(reasoning));
}

/** By the id of a model's message, or of a tool's call. */
function timesOf(sample: Fields): Map<unknown, number> {
  const times = new Map<unknown, number>();
  for (const { event, id, output, completed, timestamp } of playedEvents(sample)) {
    const [choice] = itemsOf(fieldsOf(output).choices);
    const key = event === 'tool' ? id : fieldsOf(fieldsOf(choice).message).id;
    const seconds = Date.parse(textOf(completed ?? timestamp)) / 1000;
    if (key && seconds) times.set(key, seconds);
  }
  return times;
}

export function readableMessages(sample: Fields): HarnessMessage[] {
  const [resolve, times] = [resolverOf(sample), timesOf(sample)];
  return itemsOf(sample.messages).map((json): HarnessMessage => {
    const message = fieldsOf(json);
    const { role, content } = message;
    const parts = Array.isArray(content) ? content : [{ type: 'text', text: content }];
    const thoughts = parts.map((part) => reasoningText(part, resolve)).filter(Boolean);
    const calls = itemsOf(message.tool_calls).map((one) => {
      const { id, function: name, arguments: given } = fieldsOf(one);
      const shown = JSON.stringify(normalised(given, callResolver(message, resolve)));
      return { id: textOf(id), function: textOf(name), arguments: shown };
    });
    const error = textOf(fieldsOf(message.error).message);
    return {
      role: textOf(role),
      text: parts.flatMap((part) => partText(part, resolve)).join('\n'),
      ...(thoughts.length > 0 && { reasoning: thoughts.join('\n') }),
      ...(calls.length > 0 && { tool_calls: calls }),
      ...(role === 'tool' && {
        tool_call_id: textOf(message.tool_call_id),
        function: textOf(message.function),
      }),
      ...(error && { error }),
      at: times.get(role === 'tool' ? message.tool_call_id : message.id) ?? null,
    };
  });
}
