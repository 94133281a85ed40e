/** Where the window was, kept between launches. */
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Rectangle } from 'electron';
import { z } from 'zod';
import { readJson } from '../core/files.ts';
import { statePath } from '../core/folders.ts';

export const DEFAULT_SIZE = { width: 1440, height: 900 };
export const LEAST_SIZE = { width: 900, height: 560 };

const coordinate = z.int().min(-100_000).max(100_000);
const stateSchema = z.object({
  version: z.literal(1),
  /** Those of the window when it is not maximized. */
  bounds: z.object({ x: coordinate, y: coordinate, width: coordinate, height: coordinate }),
  maximized: z.boolean(),
});

export type WindowState = z.infer<typeof stateSchema>;

const stateFile = (): string => statePath('window.json');

export async function readWindowState(): Promise<WindowState | undefined> {
  return stateSchema.safeParse(await readJson(stateFile()).catch(() => undefined)).data;
}

/** Synchronous, since the process may be about to end. Failing must not keep it from ending. */
export function saveWindowState(state: WindowState): void {
  const file = stateFile();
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
