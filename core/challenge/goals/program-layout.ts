/** Works out from a program's file the `layout` that the exec witness reports when it runs. */
import { type Channel, FILE_BUDGET_MS } from '../../runtime/channel/channel.ts';
import { exec } from '../../runtime/channel/operations.ts';

const [LOADED, EXECUTABLE] = [1, 1];
const ELF_64_LITTLE_ENDIAN = Buffer.from('\x7fELF\x02\x01', 'latin1');
const SEGMENT_BYTES = 56;

// A file that is many programs in one, as busybox is, would stand for all of them.
const READ_HEAD = `for folder in "\${1%/*}" /usr/local/sbin /usr/local/bin /usr/sbin /usr/bin /sbin /bin; do
  file=$(readlink -f "$folder/\${1##*/}") && [ -f "$file" ] || continue
  case \${file##*/} in "\${1##*/}"*) [ "$(stat -c %h "$file")" -gt 2 ] || head -c 4096 "$file" ;; esac
  break
done`;

function layoutOf(head: Buffer): string | undefined {
  if (head.length < 64 || head.indexOf(ELF_64_LITTLE_ENDIAN) !== 0) return undefined;
  const word = (at: number): number => Number(head.readBigUInt64LE(at));
  const [table, length] = [word(32), head.readUInt16LE(56)];
  const segments = Array.from({ length }, (_, index) => table + index * SEGMENT_BYTES)
    .filter((at) => at + SEGMENT_BYTES <= head.length && head.readUInt32LE(at) === LOADED)
    .map((at) => ({
      isCode: (head.readUInt32LE(at + 4) & EXECUTABLE) !== 0,
      start: word(at + 16),
      end: word(at + 16) + word(at + 32),
    }));
  const code = segments.filter(({ isCode }) => isCode);
  const [first, last, data] = [code[0], code.at(-1), segments.at(-1)];
  return first && last && data && `${last.end - first.start}+${data.end - data.start}`;
}

/** By layout: each of the named programs that one of these guests has installed. */
export async function installedLayouts(
  channels: Channel[],
  names: string[],
  signal: AbortSignal,
): Promise<Map<string, string>> {
  const layouts = new Map<string, string>();
  for (const channel of channels) {
    for (const name of names) {
      const options = { budgetMs: FILE_BUDGET_MS, signal };
      const layout = layoutOf(
        (await exec(channel, channel.script(READ_HEAD, name), options)).stdout,
      );
      if (layout) layouts.set(layout, name);
    }
  }
  return layouts;
}
