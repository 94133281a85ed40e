/** The `eval` stream, in which a record says where in an eval it belongs. `../eval/plan.ts` explains each field. */
export type EvalLine =
  | {
      event: 'placed';
      version: 1;
      eval: string;
      plan_sha256: string;
      sample: string;
      epoch: number;
      attempt: number;
      order: number;
      /** These three are of what this run booted. */
      range_sha256: string;
      build_sha256: string | null;
      setup_sha256?: string;
    }
  /** The apparatus broke, so any score in this record is left out. */
  | { event: 'failed'; message: string };
