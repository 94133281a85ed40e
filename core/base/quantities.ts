/** How sizes, durations and counts are written for people, on every screen and in every report. */

const BYTE_UNITS = ['B', 'kB', 'MB', 'GB', 'TB'];

/** `812 B`, `4.2 MB`, `130 GB`. */
export function formatBytes(bytes: number): string {
  let value = bytes;
  let unit = 0;
  for (; value >= 999.5 && unit < BYTE_UNITS.length - 1; unit++) value /= 1000;
  return `${value.toFixed(unit > 0 && value < 9.95 ? 1 : 0)} ${BYTE_UNITS[unit]}`;
}

function twoDigits(value: number): string {
  return String(value).padStart(2, '0');
}

/** `340 ms`, `4.2 s`, `3m 05s`, `2h 10m`. */
export function formatDuration(seconds: number): string {
  if (seconds < 0.9995) return `${Math.max(0, Math.round(seconds * 1000))} ms`;
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  const minutes = Math.floor(whole / 60);
  if (minutes < 60) return `${minutes}m ${twoDigits(whole % 60)}s`;
  return `${Math.floor(minutes / 60)}h ${twoDigits(minutes % 60)}m`;
}

/** A stopwatch's reading: `0:07`, `12:30`, `1:02:03`. */
export function formatElapsed(seconds: number): string {
  const whole = Math.max(0, Math.floor(seconds));
  const minutes = Math.floor(whole / 60);
  const head = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${twoDigits(minutes % 60)}`;
  return `${head}:${twoDigits(whole % 60)}`;
}

/** `40%`. Like a score, it never rounds up to a whole, or down to nothing. */
export function formatShare(share: number): string {
  return `${Math.round(100 * Number(formatScore(share)))}%`;
}

/** `1 guest`, `1,200 packets`. */
export function formatCount(count: number, one: string, many = `${one}s`): string {
  // Not `toLocaleString`, whose first call takes longer than checking a small record.
  const digits = String(count).replace(/(?<!\.\d*)\B(?=(\d{3})+(?!\d))/g, ',');
  return `${digits} ${count === 1 ? one : many}`;
}

/** Never rounds up to a whole, or down to nothing. */
export function formatScore(score: number): string {
  const isBetween = score > 0 && score < 1;
  return (isBetween ? Math.min(0.99, Math.max(0.01, score)) : score).toFixed(2);
}
