import { verifyLocation } from '../../analysis/review/review.ts';
import type { Report } from '../../verify/report.ts';
import { assess } from '../../verify/words/assess.ts';
import type { Sample } from './samples.ts';

/** Null for a record that there is none of, or that its writer's credentials may not read back. */
interface Observed {
  coverage: Report['badges']['coverage'] | null;
  containment: Report['containment'];
  /** The sentence of `evidence verify`. */
  verdict: string | null;
}

export type ObservedSample = Sample & Partial<Observed>;

/** Adds what the sample's own record says, verified against its seals. */
export async function observed(
  sample: Sample,
  onUnverified: (error: unknown) => void,
): Promise<Sample & Observed> {
  const { binding } = sample;
  const report =
    binding &&
    (await verifyLocation(binding.location, { expectSeals: binding.seals }).catch((error) => {
      onUnverified(error);
      return null;
    }));
  return {
    ...sample,
    coverage: report?.badges.coverage ?? null,
    containment: report?.containment ?? null,
    verdict: report && assess(report).sentence,
  };
}
