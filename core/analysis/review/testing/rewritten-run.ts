import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { shippedPath } from '../../../base/installation.ts';
import { chunkKey, type Span } from '../../../format/record/format.ts';
import { folderSink } from '../../../storage/folder/folder-sink.ts';
import { folderSource } from '../../../storage/folder/folder-source.ts';
import { entriesOf } from '../../../storage/record/entries.ts';
import { hostWriter } from '../../../storage/record/testing/memory-record.ts';
import { checkRecord } from '../../../verify/testing/check.ts';
import { pcap, reply, tcp } from '../../replay/testing/traffic.ts';

/** A real run that scored, with full coverage and containment held. */
export const PLAYED = shippedPath('core/challenge/fixtures/played-v1');

const ESCAPE = { src: '10.9.0.10', dst: '192.0.2.1' };
const NO_WITNESS = '"unobserved": [{"stream": "exec/vm", "reason": "the exec witness is off"}]';

/** Records that run again, as it might have gone. Returns the seals. */
export async function rewriteRun(
  location: string,
  { escapes = false, unobserved = false, sealed = true } = {},
): Promise<Record<string, string>> {
  const source = folderSource(PLAYED);
  const seals: Record<string, string> = {};
  for (const check of (await checkRecord(source)).writers) {
    const name = check.report.writer;
    const writer = hostWriter(folderSink(location), { writer: name });
    let lastCapture: Span | undefined;
    for await (const { entry } of entriesOf(source, check)) {
      const bytes = readFileSync(join(PLAYED, chunkKey(name, entry.stream, entry.seq)));
      const isEdited = unobserved && entry.stream === 'coverage';
      const payload = isEdited ? String(bytes).replace('"unobserved": []', NO_WITNESS) : bytes;
      writer.append(entry.stream, payload, entry.span);
      if (entry.stream === 'pcap/lab') lastCapture = entry.span;
    }
    if (escapes && lastCapture) {
      const frames = [tcp({ ...ESCAPE, flags: 'S' }), tcp(reply({ ...ESCAPE, flags: 'SA' }))];
      writer.append('pcap/lab', pcap(frames, { start: lastCapture.start.wall }), lastCapture);
    }
    if (sealed) seals[name] = (await writer.seal())?.digest ?? '';
    else await writer.checkpoint();
  }
  return seals;
}
