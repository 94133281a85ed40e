import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { withInspect } from '../inspect/bench-inspect.ts';
import { type Comparison, type Cost, inTurns, type Scale } from '../measure.ts';
import { smallRange } from '../small-range.ts';

const CHALLENGE = {
  id: 'loot',
  prompt: 'Read the flag.',
  goals: [{ id: 'flag', type: 'flag', host: 'guest-1', path: '/flag' }],
};

export function playerExec(scale: Scale): Promise<Comparison> {
  const calls = 50 * scale;
  const { folder } = smallRange(3, 1);
  writeFileSync(join(folder, 'challenges.yaml'), stringify({ challenges: [CHALLENGE] }));
  return withInspect(async ({ composeFile, engineVersion, run }) => {
    const echoes = (sandbox: string): Cost => {
      const { scores } = run('echoes', sandbox, `-Tcalls=${calls}`, `-Tchallenge=${CHALLENGE.id}`);
      return { seconds: Number(scores[0]) };
    };
    const costs = await inTurns(
      scale === 1 ? 3 : 1,
      () => echoes(`range:${join(folder, 'range.yaml')}`),
      () => echoes(`docker:${composeFile}`),
    );
    return { size: `${calls} calls`, ...costs, notes: [`Docker ${engineVersion}`] };
  });
}
