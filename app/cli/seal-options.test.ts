import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { scratchWith } from '../../core/base/testing/scratch.ts';
import { sealingFrom } from './seal-options.ts';

vi.mock('./signing-key.ts', () => ({ signingKey() {} }));

const VALUES = ['Pässwörd für München', '', 'second value'];

async function valuesIn(content: string | Buffer) {
  const withholdFile = join(await scratchWith({ values: content }), 'values');
  return (await sealingFrom({ withholdFile })).withhold.values;
}

test.each(
  Object.entries({
    'Windows-1252': Buffer.from(VALUES.join('\r\n'), 'latin1'),
    'UTF-16': Buffer.from(`\ufeff${VALUES.join('\r\n')}`, 'utf16le'),
    'carriage returns': VALUES.join('\r'),
    'spaces around each': VALUES.map((value) => ` ${value}\t`).join('\n'),
  }),
)('values to withhold are read from a file with %s', async (_, content) => {
  expect(await valuesIn(content)).toEqual(VALUES);
});
