import { expect, test } from 'vitest';
import { recordFailure } from '../../verify/report.ts';
import { checkRecord } from '../../verify/testing/check.ts';
import { at, hostWriter, memoryStore } from './testing/memory-record.ts';

async function failureAfter(change: (text: string) => string): Promise<string> {
  const store = memoryStore();
  const writer = hostWriter(store);
  writer.append('stages', '{"stage": "plan"}\n{"stage": "boot"}\n', at(1));
  await writer.seal();
  for (const [key, bytes] of store.files) store.files.set(key, Buffer.from(change(String(bytes))));
  return recordFailure((await checkRecord(store)).report);
}

test('a record that Git gave CRLF says so, unless it was also edited', async () => {
  const converted = (text: string) => text.replaceAll('\n', '\r\n');
  expect(await failureAfter(converted)).toMatch(/^This record is broken: .*CRLF/);
  expect(await failureAfter((text) => converted(text).replace('boot', 'boom'))).not.toMatch(/CRLF/);
});
