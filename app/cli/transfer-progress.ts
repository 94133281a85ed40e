import { formatBytes } from '../../core/base/quantities.ts';
import type {
  TransferEvent,
  TransferOptions,
  TransferTotals,
} from '../../core/distribution/transfer.ts';
import { printable, progress } from '../output/print.ts';
import { cancellable } from '../output/run-progress.ts';

const REDRAW_MS = 100;
/** For a log, where each report is a line of its own. */
const LOG_MS = 5000;
/** A smaller blob is over before a line about it could be read. */
const NOTABLE_BYTES = 1e6;

function progressPrinter(): (event: TransferEvent) => void {
  const { isTTY } = process.stderr;
  let shownAt = 0;
  let isLineOpen = false;
  return (event) => {
    if (event.type === 'step') {
      progress(`${isLineOpen ? '\n' : ''}${printable(event.message)}…`);
      isLineOpen = false;
      return;
    }
    const { action, digest, done, size } = event;
    const isDue = done === size || Date.now() - shownAt >= (isTTY ? REDRAW_MS : LOG_MS);
    if (size < NOTABLE_BYTES || !isDue) return;
    shownAt = Date.now();
    const share = `${Math.floor((100 * done) / size)}%`.padStart(4);
    const line = `${action.padEnd(10)}${digest.slice(7, 19)}  ${share} of ${formatBytes(size)}`;
    isLineOpen = isTTY && done < size;
    process.stderr.write(`${isTTY ? '\r' : ''}${line}${isLineOpen ? '' : '\n'}`);
  };
}

/** Runs a transfer with progress on stderr. Ctrl-C ends it so that the next one resumes. */
export async function showTransfer<T extends TransferTotals>(
  work: (options: TransferOptions) => Promise<T>,
): Promise<T> {
  const result = await cancellable(
    (signal) => work({ signal, onProgress: progressPrinter() }),
    '\nStopping. Run it again to resume.',
  );
  const { transferred, bytes, skipped } = result;
  progress(`Blobs: ${transferred} transferred (${formatBytes(bytes)}), ${skipped} already there.`);
  return result;
}
