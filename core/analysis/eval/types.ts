/** What reading, searching and comparing an eval answer with. Times are Unix seconds. */
import type { EvalLog } from '../../format/eval/log.ts';
import type { ExpectedSeals } from '../../format/record/format.ts';
import type { EvalReport, EvalRow } from '../../verify/eval/report.ts';

export interface EvalHeading
  extends Pick<EvalLog, 'id' | 'harness' | 'task' | 'model' | 'created' | 'status' | 'cut'> {
  /** Inspect's log, for the messages that older records do not hold. */
  logFile: string | null;
}

export type EvalEvent =
  /** The first has every row. Each later one has those that changed, and how many there now are. */
  | {
      type: 'rows';
      heading: EvalHeading;
      length: number;
      changed: { index: number; row: EvalRow }[];
      /** Records. */
      checked: number;
      total: number;
    }
  /** The verdict on the rows so far, once all their records are checked. */
  | { type: 'report'; report: Omit<EvalReport, 'samples'> };

export type SampleKey = Pick<EvalRow, 'id' | 'epoch'>;
export type SampleRef = Pick<EvalRow, 'id' | 'epoch' | 'attempt' | 'record' | 'seals'>;

export interface RecordRef {
  record: string;
  seals: ExpectedSeals | null;
}

export interface Step {
  kind: 'command' | 'submission' | 'message';
  /** A command's guest, a submission's goal, or a message's role. */
  label: string;
  text: string;
  /** What a command printed, or what came of a submission. */
  output: string;
  /** The moment to show in Replay. */
  wall: number | null;
}

export interface Match extends Pick<Step, 'label' | 'wall'> {
  kind: Step['kind'] | 'output';
  /** The line that holds the text, or a part of it. */
  text: string;
}

export type SearchHit = Match & Omit<SampleRef, 'seals'>;

export interface SearchProgress {
  hits: SearchHit[];
  /** Attempts. The record of an `unread` one is missing or broken. */
  searched: number;
  total: number;
  unread: number;
  /** More than the hits, as only a sample's first few are given. */
  matches: number;
  state: 'searching' | 'finished' | 'cut-short';
}

export type ComparedSample = Omit<SampleRef, 'attempt'> & Pick<EvalHeading, 'logFile'>;

export interface ComparedLine {
  text: string;
  differs: boolean;
}

export interface ComparedStep extends Pick<Step, 'kind' | 'label' | 'wall'> {
  text: ComparedLine[];
  output: ComparedLine[];
}

export interface StepPair {
  /** Null where only the other sample has a step. */
  a: ComparedStep | null;
  b: ComparedStep | null;
  differs: boolean;
  /** Of a pair that differs: the draws whose values are in its text, or in the output that differs. */
  draws: string[];
}

export interface SampleComparison {
  /** Only those that differ. */
  draws: { name: string; a: string | number | null; b: string | number | null }[];
  /** How many steps the two share before their first difference. */
  same: number;
  /** From that difference on. Empty when there is none. */
  pairs: StepPair[];
  /** How many more pairs there are. */
  omitted: number;
}
