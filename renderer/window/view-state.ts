/** How one window is arranged. It outlives a reload, and each window has its own. */
import { useMemo } from 'react';
import { create } from 'zustand';

const PREFIX = 'view:';

const useTexts = create<Record<string, string | undefined>>(() => ({ ...sessionStorage }));

function parse<T>(text: string | undefined): T | undefined {
  return text === undefined ? undefined : JSON.parse(text);
}

export function readViewState<T>(key: string): T | undefined {
  return parse(useTexts.getState()[PREFIX + key]);
}

/** Takes any JSON. `undefined` forgets the key. */
export function writeViewState(key: string, value: unknown): void {
  const text: string | undefined = JSON.stringify(value);
  useTexts.setState({ [PREFIX + key]: text });
  sessionStorage.removeItem(PREFIX + key);
  try {
    if (text !== undefined) sessionStorage.setItem(PREFIX + key, text);
  } catch {
    // Over the browser's quota, it lasts until the next reload. Nothing typed is kept here.
  }
}

export function useViewState<T>(key: string, initial: T): [T, (value: T | undefined) => void] {
  const text = useTexts((texts) => texts[PREFIX + key]);
  return [useMemo(() => parse<T>(text), [text]) ?? initial, (value) => writeViewState(key, value)];
}
