/**
 * A harness's own account of a sample: a line for each message, and one that closes it. A record
 * holds the account and a log repeats it, so their digests can be compared.
 */

export const ACCOUNT_VERSION = 1;

/** A message as a person reads it. */
export interface HarnessMessage {
  role: string;
  /** An image or the like is named in brackets. */
  text: string;
  reasoning?: string;
  /** `arguments` is JSON. */
  tool_calls?: { id: string; function: string; arguments: string }[];
  /** Of a tool's result: the call that it answers, and how that failed. */
  tool_call_id?: string;
  function?: string;
  error?: string;
  /** Unix seconds: when the model or the tool gave it. */
  at: number | null;
}

export type HarnessEvent =
  | (HarnessMessage & {
      event: 'message';
      /** Of the whole message as the harness logs it. Its text here may be cut, and has no secrets. */
      digest: string;
      cut?: true;
    })
  | {
      event: 'account';
      version: number;
      messages: number;
      /** Those given before the seal, by scorer. A log may hold more, which nothing vouches for. */
      scores: Record<string, number | null>;
      /** The rest of what a log shows, by a name such as `the transcript`. */
      part_digests: Record<string, string>;
      /** How the sample had failed by then, if it had. */
      error?: string;
    };
