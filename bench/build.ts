/** Times `build` of an unchanged range, beside a Node that does nothing. Build first. */
import { execFileSync } from 'node:child_process';
import { builtPath, shippedPath } from '../core/installation.ts';

const ROUNDS = 9;
const build = [builtPath('node', 'cli.cjs'), 'build', shippedPath('examples', 'dmz-pivot')];

function medianSeconds(args: string[]): number {
  const times = Array.from({ length: ROUNDS }, () => {
    const started = performance.now();
    execFileSync(process.execPath, args);
    return (performance.now() - started) / 1000;
  });
  return times.toSorted((a, b) => a - b)[ROUNDS >> 1] ?? 0;
}

execFileSync(process.execPath, build, { stdio: 'inherit' });
const [ours, peer] = [medianSeconds(build), medianSeconds(['-e', ''])];
const ratio = (ours / peer).toFixed(1);
console.log(`unchanged build ${ours.toFixed(2)} s, bare node ${peer.toFixed(2)} s: ${ratio} times`);
