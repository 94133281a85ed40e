/** Runs one job at one size, and prints its row. Each has a process, so that peak memory is its own. */
import { COMPARISONS, type ComparedJob } from './comparisons.ts';
import { type Cost, megabytes } from './measure.ts';

/** Past this, the time is partly the disk's. */
const NOTABLE_DISK_BYTES = 50e6;

function costText({ seconds, peakBytes, diskBytes = 0 }: Cost): string {
  const time = seconds < 0.2 ? `${(seconds * 1000).toFixed(1)} ms` : `${seconds.toFixed(2)} s`;
  const disk = diskBytes > NOTABLE_DISK_BYTES ? ` (read ${megabytes(diskBytes)} from disk)` : '';
  return `${peakBytes === undefined ? time : `${time}, ${megabytes(peakBytes)}`}${disk}`;
}

function ratioText({ ratio, targets }: ComparedJob, ours: Cost, peer: Cost): string {
  const share = ours.seconds / peer.seconds;
  const text =
    ratio === 'time' ? `${share.toFixed(2)}× its time` : `${(1 / share).toFixed(1)}× as fast`;
  if (!targets) return text;
  const reaches = (target: number): boolean => share <= (ratio === 'time' ? target : 1 / target);
  if (reaches(targets.goal)) return `${text}: reaches the goal, ${targets.goal}`;
  return `${text}: ${reaches(targets.must) ? 'meets' : 'misses'} ${targets.must}`;
}

const [name = '', scale] = process.argv.slice(2);
const job = COMPARISONS[name];
if (!job) throw new Error(`There is no job "${name}".`);
const { size, ours, peer, notes = [] } = await job.run(scale === '10' ? 10 : 1);
const theirs = `${job.peer}: ${peer ? costText(peer) : 'not installed'}`;
const ratio = peer ? ratioText(job, ours, peer) : '';
console.log(`| ${[name, size, costText(ours), theirs, ratio, notes.join('; ')].join(' | ')} |`);
// Replay's worker would keep the process alive.
process.exit();
