import crypto from 'node:crypto';

/** In hex. Text is hashed as UTF-8. */
export function sha256(content: Uint8Array | string): string {
  // The single call is twice as quick on little content, and older Node lacks it.
  return (
    crypto.hash?.('sha256', content) ?? crypto.createHash('sha256').update(content).digest('hex')
  );
}
