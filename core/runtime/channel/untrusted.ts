/** Readers for what a VM, or the QEMU around it, sends. */

const MAX_LINE_BYTES = 8192;

/** Hands over whole lines, and an empty one in place of any that is too long to be ours. */
export function boundedLines(onLine: (line: string) => void): (bytes: Buffer) => void {
  let rest = '';
  return (bytes) => {
    const lines = (rest + bytes.toString('latin1')).split('\n');
    rest = (lines.pop() ?? '').slice(0, MAX_LINE_BYTES + 1);
    for (const line of lines) onLine(line.length > MAX_LINE_BYTES ? '' : line);
  };
}

export function parsedJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
