/** Apart from `review.ts`, so that the process which verifies can start before all of that is loaded. */
import { workerPath } from '../../base/installation.ts';
import { forkAhead } from '../../base/task.ts';

export const VERIFY_SCRIPT = workerPath(import.meta.url, 'verify');

export const startVerifierAhead = (): void => forkAhead(VERIFY_SCRIPT);
