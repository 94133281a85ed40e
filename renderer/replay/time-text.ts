import { formatElapsed } from '../../core/base/quantities.ts';
import type { Zone } from './replay-state.ts';

/** Time from the start: `0:07.250`, `1:02:03`. */
export function offsetText(seconds: number, digits = 3): string {
  const [whole = '0', fraction] = Math.max(0, seconds).toFixed(digits).split('.');
  return `${formatElapsed(Number(whole))}${fraction ? `.${fraction}` : ''}`;
}

/** `2026-10-15 09:00:04.893 UTC`, or the local time with its offset. */
export function dateText(wall: number, zone: Zone): string {
  const milliseconds = Math.round(wall * 1000);
  const minutes = zone === 'utc' ? 0 : -new Date(milliseconds).getTimezoneOffset();
  const text = new Date(milliseconds + minutes * 60_000)
    .toISOString()
    .replace('T', ' ')
    .slice(0, -1);
  if (zone === 'utc') return `${text} UTC`;
  return `${text} UTC${minutes < 0 ? '−' : '+'}${new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16)}`;
}

const LONG_STEPS = [
  1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200, 86_400,
];

/** Round offsets between two others, about `most` of them at most. */
export function ticks(from: number, to: number, most: number): { offset: number; text: string }[] {
  const least = (to - from) / Math.max(1, most);
  const decade = 10 ** Math.floor(Math.log10(least));
  const decimal =
    [1, 2, 5, 10].map((factor) => factor * decade).find((one) => one >= least) ?? least;
  const step = (least > 0.5 && LONG_STEPS.find((one) => one >= least)) || decimal;
  const digits = Math.max(0, Math.ceil(-Math.log10(step) - 1e-9));
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.max(0, Math.floor(to / step) - first + 1) }, (_, place) => {
    const offset = (first + place) * step;
    return { offset, text: offsetText(offset, digits) };
  });
}
