/** The window message with which the page hands the preload its end of the API's channel. */
export const PORT_MESSAGE = 'range-studio:port';

/** All that the preload exposes, as `window.rangeStudio`. */
export interface Bridge {
  /** A dropped file's path on disk, or an empty string if it has none. */
  pathOf(file: File): string;
}
