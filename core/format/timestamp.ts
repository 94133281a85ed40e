/** A timestamp is an RFC 3161 response in DER, over a SHA-256, as `openssl ts` writes and reads it. */

/** Beside a vault's root, and beside an eval's plan. */
export const ROOT_TIMESTAMP_FILE = 'root.tsr';
export const PLAN_TIMESTAMP_FILE = 'plan.tsr';
/** A usual one has 2 to 7 KB. A sealed eval's must fit in its header, in base64 twice over. */
export const MAX_TIMESTAMP_BYTES = 24 * 1024;
/** Authorities cut their time to a second, and no two clocks agree. */
export const CLOCK_SLACK_SECONDS = 2;
