/** Where the window was, kept between launches. */
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Rectangle } from 'electron';
import { preferencesFile, windowFile } from '../core/base/state-paths.ts';

export const DEFAULT_SIZE = { width: 1440, height: 900 };
export const LEAST_SIZE = { width: 900, height: 560 };

export interface WindowState {
  version: 1;
  /** Those of the window when it is not maximized. */
  bounds: Rectangle;
  maximized: boolean;
}

const isCoordinate = (value: unknown): boolean =>
  Number.isInteger(value) && Math.abs(Number(value)) <= 100_000;

// The window waits for these two files, and loading a schema library would cost more than both.
function readOr<T>(file: string, pick: (stored: Record<string, unknown>) => T): T | undefined {
  try {
    return pick(JSON.parse(readFileSync(file, 'utf8')));
  } catch {
    return undefined;
  }
}

export function readWindowState(): WindowState | undefined {
  return readOr(windowFile(), ({ version, bounds, maximized }): WindowState | undefined => {
    const { x, y, width, height } = bounds as Rectangle;
    if (version !== 1 || ![x, y, width, height].every(isCoordinate)) return undefined;
    return { version, bounds: { x, y, width, height }, maximized: maximized === true };
  });
}

/** The theme's `--bg`, which fills the window until the page has drawn. */
export function readBackground(systemIsDark: boolean): string {
  const theme = readOr(preferencesFile(), (stored) => stored.theme);
  return theme === 'dark' || (theme !== 'light' && systemIsDark) ? '#121317' : '#ffffff';
}

/** Synchronous, since the process may be about to end. Failing must not keep it from ending. */
export function saveWindowState(state: WindowState): void {
  const file = windowFile();
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(`${file}.new`, JSON.stringify(state));
    renameSync(`${file}.new`, file);
  } catch (error) {
    console.error(error);
  }
}

const clamp = (value: number, least: number, most: number): number =>
  Math.max(least, Math.min(value, most));

/** Moves and shrinks bounds into a screen's work area: the screen they were on may be gone. */
export function fitInto(area: Rectangle, bounds: Rectangle): Rectangle {
  const width = clamp(bounds.width, LEAST_SIZE.width, area.width);
  const height = clamp(bounds.height, LEAST_SIZE.height, area.height);
  return {
    x: clamp(bounds.x, area.x, area.x + area.width - width),
    y: clamp(bounds.y, area.y, area.y + area.height - height),
    width,
    height,
  };
}
