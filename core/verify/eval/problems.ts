/** Each thing that can be said against an eval. `pass-rule.ts` says how much each one weighs. */
export const EVAL_PROBLEMS = {
  signature: 'Signature',
  'contents-altered': 'Altered file',
  timestamp: 'Timestamp',
  'plan-missing': 'Missing plan',
  'plan-edited': 'Edited plan',
  'plan-contradicted': 'Not as planned',
  'foreign-record': 'Record of another plan',
  'record-missing': 'Missing record',
  'record-broken': 'Broken record',
  'record-replaced': 'Replaced record',
  'sample-swapped': 'Swapped sample',
  'sample-missing': 'Missing sample',
  'sample-extra': 'Extra sample',
  'record-omitted': 'Left out of the log',
  'attempt-missing': 'Missing attempt',
  'score-edited': 'Edited score',
  'score-dropped': 'Dropped score',
  'message-edited': 'Edited message',
  'log-inconsistent': 'Inconsistent log',
  'headline-wrong': 'Wrong headline',
  'receipt-differs': 'Wrong receipt',
  unfinished: 'Unfinished',
  violated: 'Broke containment',
  'left-out': 'Left out of the mean',
  crashed: 'Crashed',
  retried: 'Retried',
  replanned: 'Changed plan',
  'plan-late': 'Late plan',
  'other-mean': 'Another mean',
  unchecked: 'Not checked',
  'unlisted-file': 'Stray file',
  withheld: 'Withheld',
  untimed: 'Unknown authority',
};

export type EvalProblemKind = keyof typeof EVAL_PROBLEMS;

export interface EvalProblem {
  kind: EvalProblemKind;
  /** A whole sentence. */
  detail: string;
  /** The attempt that it is about, if it is about one. */
  sample?: string;
  epoch?: number;
  attempt?: number;
}
