import { expect, test } from 'vitest';
import { boot, lab } from '../../../app/testing/harness.ts';
import { CLOSED_TERMINALS_KEPT } from './terminals.ts';

test('only the terminals that closed last keep their scrollback', async () => {
  const { running } = (await boot(lab('many-terminals'))).job;
  const shown = async (name: string) =>
    (await Array.fromAsync(running.terminals.output(name))).join('');
  const openAndLeave = async () => {
    const name = await running.openTerminal({ cols: 80, rows: 24 });
    running.terminals.write(name, 'echo $((6 * 7)); exit\n');
    expect(await shown(name)).toContain('42');
    await running.terminals.close(name);
    return name;
  };
  const first = await openAndLeave();
  const later = [];
  while (later.length < CLOSED_TERMINALS_KEPT) later.push(await openAndLeave());
  expect(await shown(first)).toBe('');
  for (const name of later) expect(await shown(name)).toContain('42');
  await expect(shown('never-opened')).rejects.toMatchObject({ code: 'unknown-session' });
});
