/** The local time of day of a moment in Unix seconds. */
export function formatTime(wall: number): string {
  return new Date(wall * 1000).toLocaleTimeString(undefined, { hourCycle: 'h23' });
}

export function formatDateTime(wall: number): string {
  const style = { dateStyle: 'medium', timeStyle: 'medium', hourCycle: 'h23' } as const;
  return new Date(wall * 1000).toLocaleString(undefined, style);
}

export function formatAgo(wall: number, now: number = Date.now() / 1000): string {
  const minutes = Math.floor((now - wall) / 60);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h ago`;
  return new Date(wall * 1000).toLocaleDateString(undefined, { dateStyle: 'medium' });
}

/** The last part of a path, from any platform. */
export function baseName(path: string): string {
  return path.split(/[\\/]/).filter(Boolean).at(-1) ?? path;
}

/** A time that a file states. What is not one is shown as it is. */
export function formatIsoTime(text: string): string {
  const wall = Date.parse(text) / 1000;
  return Number.isNaN(wall) ? text : formatDateTime(wall);
}
