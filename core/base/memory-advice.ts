import { getHeapStatistics } from 'node:v8';

export const heapBytesLeft = (): number => getHeapStatistics().total_available_size;

/** Half a sentence. The desktop app's heap has a fixed size, and its fuses turn Node's variables off. */
export function moreMemoryAdvice(): string {
  return process.versions.electron
    ? 'use the command line or `range-studio serve`, which can be given more memory'
    : 'give Node more, as with NODE_OPTIONS=--max-old-space-size=16000';
}
