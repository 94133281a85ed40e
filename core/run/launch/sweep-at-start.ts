import { findRuntime } from '../../runtime/connect-runtime.ts';
import { sweep } from '../../runtime/reaper.ts';

/** Clears up after earlier crashes, without making the window wait. `reaper` reports what fails. */
export function sweepInBackground(): void {
  findRuntime()
    .then(sweep)
    .catch(() => {});
}
