import { StudioError } from '../base/errors.ts';
import type { Checks } from '../challenge/proof/checks.ts';
import type { Manifest } from '../format/build/manifest.ts';

/**
 * How a build stands against its range's checks as they are now. `settled` needs nothing more: it is
 * proven, or there is nothing to prove. A build made before its range had checks is `stale`.
 */
export function proofState(
  { proof }: Manifest,
  checks: Checks | undefined,
): 'settled' | 'refused' | 'stale' {
  if (!checks) return proof?.status === 'refused' ? 'stale' : 'settled';
  if (proof?.key !== checks.key) return 'stale';
  return proof.status === 'proven' ? 'settled' : 'refused';
}

export function requireNotRefused({ range, proof }: Manifest, folder: string): void {
  if (proof?.status !== 'refused') return;
  const failed = proof.results.find(({ ok }) => !ok);
  const cause = !failed
    ? 'Its proof did not finish.'
    : failed.challenge
      ? failed.detail
      : `The containment check ${failed.check} failed: ${failed.detail}.`;
  throw new StudioError(
    'range-unproven',
    `The build of "${range}" is refused. ${cause}`,
    `${failed ? 'Mend that, then run' : 'Run'} \`range-studio build ${folder}\`. It reuses every unchanged guest.`,
  );
}
