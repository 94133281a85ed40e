const LARGEST_PIECE = 16_384;

/**
 * Sends typed text one piece at a time, since calls in flight together may overtake each other.
 * What is typed meanwhile goes as one piece. A failure drops the rest: half a command may harm.
 */
export function orderedInput(
  send: (text: string) => Promise<unknown>,
  failed: (error: unknown) => void,
): (text: string) => void {
  let waiting = '';
  let sending = false;
  async function drain(): Promise<void> {
    sending = true;
    try {
      while (waiting) {
        const splitsPair = (waiting.codePointAt(LARGEST_PIECE - 1) ?? 0) > 0xffff;
        const piece = waiting.slice(0, LARGEST_PIECE + Number(splitsPair));
        waiting = waiting.slice(piece.length);
        await send(piece);
      }
    } catch (error) {
      waiting = '';
      failed(error);
    }
    sending = false;
  }
  return (text) => {
    waiting += text;
    if (!sending) void drain();
  };
}
