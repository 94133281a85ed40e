import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { withInspect } from '../inspect/bench-inspect.ts';
import { type Comparison, type Cost, inTurns, type Scale } from '../measure.ts';
import { smallRange } from '../small-range.ts';

/** As the usual footholds do, it boots systemd, which is asked before each command whether it is staying. */
const FOOTHOLD = { image: 'debian', resources: { cpus: 1, memory_mb: 256 } };
const CHALLENGE = {
  id: 'loot',
  prompt: 'Read the flag.',
  goals: [{ id: 'flag', type: 'flag', host: 'guest-1', path: '/flag' }],
};

export function playerExec(scale: Scale): Promise<Comparison> {
  const calls = 50 * scale;
  const { folder } = smallRange(3, 1, FOOTHOLD);
  writeFileSync(join(folder, 'challenges.yaml'), stringify({ challenges: [CHALLENGE] }));
  return withInspect([FOOTHOLD.image], async ({ composeFile, engineVersion, run }) => {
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
