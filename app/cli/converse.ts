/** Joins this terminal to a shell in a guest. */
import type { CastWriter } from '../../core/format/cast.ts';
import type { OwnerCalls } from '../../core/runtime/attached-run.ts';
import type { TerminalSize } from '../../core/runtime/channel/channel.ts';

const DETACH_KEY = '\x1d';
const END_OF_INPUT = '\x04';

export function terminalSize(): TerminalSize {
  return {
    cols: Math.min(process.stdout.columns || 80, 1000),
    rows: Math.min(process.stdout.rows || 24, 1000),
  };
}

export async function converse(
  { terminal }: OwnerCalls,
  session: string,
  cast: CastWriter | undefined,
): Promise<void> {
  const { stdin, stdout } = process;
  // When the range goes down, the output ends and tells us; these calls need not.
  const ignore = (): void => {};
  const type = (text: string): void => void terminal.write({ session, text }).catch(ignore);
  const hangUp = (): void => void terminal.close({ session }).catch(ignore);
  if (stdin.isTTY) stdin.setRawMode(true);
  stdin
    .setEncoding('utf8')
    .on('data', (text: string) => (text.includes(DETACH_KEY) ? hangUp() : type(text)));
  stdin.once('end', () => type(`\nexit\n${END_OF_INPUT}`));
  process.once('SIGHUP', hangUp).once('SIGTERM', hangUp);
  stdout.on('resize', () => {
    const size = terminalSize();
    cast?.('r', `${size.cols}x${size.rows}`);
    terminal.resize({ session, ...size }).catch(ignore);
  });
  try {
    for await (const text of await terminal.output({ session })) {
      stdout.write(text);
      cast?.('o', text);
    }
  } finally {
    if (stdin.isTTY) stdin.setRawMode(false);
    stdin.destroy();
  }
}
