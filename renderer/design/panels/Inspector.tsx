import {
  CopyPlus,
  Crosshair,
  type LucideIcon,
  Network,
  Router,
  Server,
  Trash2,
  Unplug,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { listAt } from '../../../core/model/edit/change.ts';
import { ATTACK_BOX_KEYS } from '../../../core/model/edit/node-operations.ts';
import type { OutlineNode } from '../../../core/model/edit/outline.ts';
import { Button, IconButton, Tabs } from '../../ui/index.ts';
import { Challenges } from '../challenges/Challenges.tsx';
import { HostGoals } from '../challenges/GoalList.tsx';
import { ContainerSection } from '../inspector/ContainerSection.tsx';
import { FormGroup } from '../inspector/controls.tsx';
import { DomainSection } from '../inspector/DomainSection.tsx';
import { RuntimeField } from '../inspector/RuntimeField.tsx';
import { SchemaForm } from '../inspector/SchemaForm.tsx';
import { reachOrigin } from '../reach/overlay.ts';
import { ReachList } from '../reach/ReachList.tsx';
import { deleteSelection, duplicateSelection } from '../state/canvas-actions.ts';
import { showChallenges } from '../state/challenge-actions.ts';
import { prepareToEdit } from '../state/editing.ts';
import { select, useDesign } from '../state/store.ts';

const KINDS: Record<OutlineNode['role'], { title: string; icon: LucideIcon }> = {
  network: { title: 'Segment', icon: Network },
  host: { title: 'Host', icon: Server },
  router: { title: 'Router', icon: Router },
  attacker: { title: 'Attack box', icon: Crosshair },
};

const DRAWN_SECTIONS = ['range', 'networks', 'routers', 'hosts', 'attacker'];

function Heading({ nodes }: { nodes: OutlineNode[] }): ReactNode {
  const [first] = nodes;
  if (!first) return null;
  const { title, icon: Icon } = KINDS[first.role];
  const deleteNodes = (): void => {
    select(nodes.map(({ name }) => name));
    deleteSelection();
  };
  return (
    <>
      {nodes.length === 1 && <Icon size={14} aria-hidden />}
      <h2>{nodes.length > 1 ? `${nodes.length} selected` : title}</h2>
      <span className="spacer" />
      <IconButton icon={CopyPlus} label="Duplicate" shortcut="Mod+D" onClick={duplicateSelection} />
      <IconButton icon={Trash2} label="Delete" shortcut="Delete" onClick={deleteNodes} />
    </>
  );
}

function Forms({ nodes, foothold }: { nodes: OutlineNode[]; foothold: string }): ReactNode {
  const [node] = nodes;
  if (nodes.length > 1)
    return (
      <p className="mono muted">
        {nodes
          .slice(0, 100)
          .map(({ name }) => name)
          .join(', ')}
      </p>
    );
  if (!node) {
    return (
      <>
        <SchemaForm loc={['range']} />
        <SchemaForm loc={[]} omit={DRAWN_SECTIONS} />
        <p className="faint">
          Select a guest or segment to edit it. Drag from its + to connect it, or to draw a rule.
        </p>
      </>
    );
  }
  return (
    <>
      <SchemaForm loc={node.loc}>
        {node.role !== 'network' && <RuntimeField name={node.name} />}
        {(node.role === 'host' || node.role === 'router') && <HostGoals host={node.name} />}
      </SchemaForm>
      {node.role === 'host' && <DomainSection host={node.name} />}
      {node.role !== 'network' && <ContainerSection name={node.name} />}
      {node.role === 'host' && node.name === foothold && (
        <FormGroup name="attacker">
          <SchemaForm loc={['attacker']} omit={ATTACK_BOX_KEYS} />
        </FormGroup>
      )}
    </>
  );
}

export function Inspector(): ReactNode {
  const analysis = useDesign((state) => state.analysis);
  const { names, link, inChallenges } = useDesign((state) => state.selection);
  const showsReach = useDesign((state) => state.showsReach);
  const { outline, plan, isReadable } = analysis;
  const nodes = names.flatMap((name) => outline.nodes.get(name) ?? []);
  const origin = showsReach && reachOrigin(analysis, names);
  const showsChallenges = nodes.length === 0 && inChallenges !== undefined;
  const count = listAt(analysis.challenges.source.value, ['challenges']).length;
  return (
    <aside className="pane inspector" aria-label="Inspector" onPointerEnter={prepareToEdit}>
      {nodes.length > 0 ? (
        <div className="inspector-head">
          <Heading nodes={nodes} />
        </div>
      ) : (
        <Tabs
          label="Subject"
          tabs={[
            { id: 'range', label: 'Range' },
            { id: 'challenges', label: 'Challenges', count },
          ]}
          value={showsChallenges ? 'challenges' : 'range'}
          onChange={(id) => (id === 'range' ? select([]) : showChallenges())}
        />
      )}
      <div key={nodes[0]?.loc.join()} className="scroll">
        {plan && origin && !showsChallenges && <ReachList plan={plan} from={origin} />}
        <fieldset className="inspector-forms" disabled={!isReadable}>
          {!isReadable && <small className="form-problem">Fix the YAML syntax to edit here.</small>}
          {link && (
            <Button icon={Unplug} onClick={deleteSelection}>
              Disconnect from {link}
            </Button>
          )}
          {showsChallenges ? <Challenges /> : <Forms nodes={nodes} foothold={outline.foothold} />}
        </fieldset>
      </div>
    </aside>
  );
}
