/** Adds output, or a change of size. */
export type CastWriter = (code: 'o' | 'r', data: string) => void;

/** Starts an asciicast of version 2, whose clock starts now. */
export function startCast(
  { cols: width, rows: height }: { cols: number; rows: number },
  write: (line: string) => void,
): CastWriter {
  const started = Date.now();
  const add = (line: unknown): void => write(`${JSON.stringify(line)}\n`);
  add({ version: 2, width, height, timestamp: Math.floor(started / 1000) });
  return (code, data) => add([(Date.now() - started) / 1000, code, data]);
}
