/** The window message with which the page hands the preload its end of the API's channel. */
export const PORT_MESSAGE = 'range-studio:port';

/** From the preload to the main process. The page cannot send it. */
export const PASTE_MESSAGE = 'range-studio:paste';

/** All that the preload exposes, as `window.rangeStudio`. */
export interface Bridge {
  /** A dropped file's path on disk, or an empty string if it has none. */
  pathOf(file: File): string;
  /** Does what Ctrl+V does, and only just after a click or a key. The page may not read the clipboard. */
  paste(): void;
}
