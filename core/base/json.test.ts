import { execFileSync } from 'node:child_process';
import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { checkShape, parseForSchema } from './json.ts';

test('JSON that would exhaust the heap is refused, and the same punctuation in a string is not', () => {
  const script = `
    import { parseJson } from ${JSON.stringify(new URL('./json.ts', import.meta.url))};
    const tiny = '{},'.repeat(4e6);
    console.log(parseJson(JSON.stringify(['"' + tiny])).length);
    try { parseJson('[' + tiny + '{}]'); } catch ({ code }) { console.log(code); }`;
  const args = ['--max-old-space-size=128', '--input-type=module', '--eval', script];
  expect(execFileSync(process.execPath, args, { encoding: 'utf8' })).toBe('1\nout-of-memory\n');
});

test('a value with very many faults is refused at the first', () => {
  const schema = z.array(z.object({ name: z.string(), size: z.int() }));
  const error = vi.fn(() => 'is required');
  const { fault } = checkShape(schema, Array(10_000).fill({}), { error });
  expect(fault).toMatchObject({ path: [0, 'name'], message: 'is required' });
  expect(error).toHaveBeenCalledOnce();
});

test('a document may nest 256 deep, and brackets in its strings do not count', () => {
  const nested = (depth: number) => `${'['.repeat(depth)}"[\\"{"${']'.repeat(depth)}`;
  expect(parseForSchema(`[${nested(255)},${nested(255)}]`)).toHaveLength(2);
  expect(parseForSchema(nested(257))).toBeUndefined();
});
