/** What a harness reports of an eval, whichever harness it is. Verification takes none of it on trust. */
import type { Failure } from '../../base/errors.ts';
import type { Binding } from '../record/binding.ts';

/** One try at one sample in one epoch. */
export interface LoggedAttempt {
  id: string;
  epoch: number;
  attempt: number;
  /** Its place among all the eval's attempts, where the log states it. */
  order?: number;
  /** Only a running attempt may still change. */
  state: 'running' | 'ended' | 'crashed';
  /** By scorer. The first gives the headline. Null leaves the sample out of that mean. */
  scores: Record<string, number | null>;
  /** Null where no record was sealed. */
  binding: Pick<Binding, 'location' | 'seals'> | null;
  /** Of each message in turn, as the record's `harness` stream states them. Null for a script. */
  message_digests: string[] | null;
  /** Each part that the record's `harness` stream has a digest of must have the same one here. */
  part_digests?: Record<string, string>;
  failure: Pick<Failure, 'message'> | null;
  /** What the agent said last. */
  last_message?: string;
}

export interface EvalLog {
  id: string;
  harness: 'range-studio' | 'inspect';
  task: string;
  model: string;
  created: string;
  status: 'running' | 'finished' | 'cancelled' | 'crashed';
  /** The samples that the log itself says were asked for, which is all that an older one has of a plan. */
  planned: { samples: string[]; epochs: number } | null;
  /** The mean that the log states, and how it reduced a sample's epochs first. */
  headline: {
    scorer: string;
    mean: number;
    reducer: string;
    stderr?: number;
    /** It states a standard error that is not the plain one, such as by clusters. */
    hasOtherError?: boolean;
  } | null;
  attempts: LoggedAttempt[];
  /** Each place where the log shows a reader something other than what its samples hold. */
  inconsistencies?: string[];
  /** Why the log could not be read to its end. */
  cut: string | null;
  /** This has the samples and scores of a log that was withheld, and that is the digest of its file. */
  withheld_sha256?: string;
}
