import { create } from 'zustand';
import type { WithholdRequest } from '../../core/storage/withhold/request.ts';

export type WithholdTexts = Record<keyof WithholdRequest, string>;

const NOTHING: WithholdTexts = { values: '', streams: '', times: '' };

/** Secrets outlast a closed dialog, and are not kept with the user's other unsaved work, which is on disk. */
const useTyped = create<Record<string, WithholdTexts>>(() => ({}));

export function useWithholdTexts(subject: string): [WithholdTexts, (texts: WithholdTexts) => void] {
  const texts = useTyped((typed) => typed[subject] ?? NOTHING);
  return [texts, (changed) => useTyped.setState({ [subject]: changed })];
}

export function withholdRequest({ values, streams, times }: WithholdTexts): WithholdRequest {
  const wordsIn = (text: string): string[] => text.split(/[\s,]+/).filter(Boolean);
  // A space pasted beside a secret would make the search miss it. Without one, it finds no less.
  const lines = values.split('\n').map((line) => line.trim());
  return { values: lines, streams: wordsIn(streams), times: wordsIn(times) };
}
