/** Text that was typed and not yet sent anywhere. It outlives a restart, and windows share it. */
import { useMemo } from 'react';
import { create } from 'zustand';
import { Outbox } from '../../core/storage/workspace/outbox.ts';
import { api } from '../api/client.ts';
import { follow } from '../api/follow.ts';
import { keepSending } from './unsent.ts';

const useTexts = create<{ texts: Readonly<Record<string, string>> }>(() => ({ texts: {} }));
const outbox = new Outbox();

export function receiveKept(texts: Record<string, string>): void {
  if (outbox.edits.length === 0) useTexts.setState({ texts });
}

const sender = keepSending({
  outbox,
  exchange: () => outbox.exchange((edits) => api.drafts.values({ edits }), receiveKept),
});

/** Shows here what other windows type. */
export function followKept(): void {
  follow({
    open: (signal) => api.drafts.watchValues(undefined, { signal }),
    each: sender.send,
  });
}

function parse<T>(text: string | undefined): T | undefined {
  return text ? JSON.parse(text) : undefined;
}

export function readKept<T>(key: string): T | undefined {
  return parse(useTexts.getState().texts[key]);
}

/** Takes any JSON. `undefined` forgets the key. */
export function writeKept(key: string, value: unknown): void {
  const { texts } = useTexts.getState();
  const from = texts[key] ?? '';
  const to = value === undefined ? '' : JSON.stringify(value);
  if (from === to) return;
  useTexts.setState({ texts: { ...texts, [key]: to } });
  outbox.add({ [key]: { from, to } });
  sender.send();
}

export function useKept<T>(key: string, initial: T): [T, (value: T | undefined) => void] {
  const text = useTexts(({ texts }) => texts[key]);
  const set = (value: T | undefined): void => writeKept(key, value === initial ? undefined : value);
  return [useMemo(() => parse<T>(text), [text]) ?? initial, set];
}
