import { Plus, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Badge, Button, IconButton, ListRow, Menu } from '../../ui/index.ts';
import { removeStep } from '../state/path-actions.ts';
import { select, useDesign } from '../state/store.ts';
import { latestShell } from './latest-shell.ts';
import { outcomesOf } from './outcomes.ts';
import { useProof } from './use-proof.ts';

export function PathPanel(): ReactNode {
  const { path: steps, studio, outline } = useDesign((state) => state.analysis);
  const proof = useProof();
  const outcomes = outcomesOf(steps, studio?.path?.challenge, proof);
  const last = steps.at(-1);
  const from = useDesign(latestShell);
  const hosts = outline.guests.filter(({ role }) => role === 'host').map(({ name }) => name);
  return (
    <div className="path-panel">
      <div className="path-head">
        {last && (
          <Badge tone={proof ? (proof.status === 'proven' ? 'ok' : 'danger') : 'neutral'}>
            {proof?.status ?? 'Build to prove it'}
          </Badge>
        )}
        <p className="faint">
          Each step sets up a weakness, with the rule that it needs, a goal, and the scripts that
          prove it.
        </p>
        <Menu
          items={hosts.map((to) => ({
            label: to === from ? `On ${to}` : `From ${from} to ${to}`,
            run: () => useDesign.setState({ stepLine: { from, to } }),
          }))}
        >
          <Button size="small" icon={Plus} disabled={hosts.length === 0}>
            Add a step
          </Button>
        </Menu>
      </div>
      <ol>
        {steps.map(({ number, step, from, to, goal, description }, index) => {
          const { word, tone = 'neutral', note } = outcomes[index] ?? {};
          return (
            <li key={number}>
              <ListRow
                icon={<span className="path-number numeric">{number}</span>}
                title={note ?? description}
                onClick={() => select([to])}
              >
                <strong className="mono">{step}</strong>{' '}
                <span className="mono muted">{from === to ? `on ${to}` : `${from} → ${to}`}</span>{' '}
                <span className={note ? 'path-note' : 'faint'} data-tone={tone}>
                  {note ?? description}
                </span>
              </ListRow>
              <Badge tone={tone}>{word}</Badge>
              {number === last?.number && (
                <IconButton
                  key={goal}
                  icon={Trash2}
                  label="Remove the last step"
                  onClick={() => void removeStep(goal)}
                />
              )}
            </li>
          );
        })}
      </ol>
    </div>
  );
}
