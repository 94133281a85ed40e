import { Footprints, Grid3x3, ListChecks, type LucideIcon, Route } from 'lucide-react';
import type { ReactNode } from 'react';
import { ToneIcon } from '../../ui/index.ts';
import { useCommands } from '../../window/commands.ts';
import { PathPanel } from '../path/PathPanel.tsx';
import { type PanelName, useDesign } from '../state/store.ts';
import { MatrixPanel } from './MatrixPanel.tsx';
import { PivotsPanel } from './PivotsPanel.tsx';
import { PlanPanel, totalsText } from './PlanPanel.tsx';
import { ProblemsPanel } from './ProblemsPanel.tsx';

const PANELS: Record<PanelName, { title: string; icon?: LucideIcon }> = {
  problems: { title: 'Problems' },
  path: { title: 'Attack path', icon: Footprints },
  matrix: { title: 'Reachability matrix', icon: Grid3x3 },
  pivots: { title: 'Pivot paths', icon: Route },
  plan: { title: 'Plan', icon: ListChecks },
};

const NAMES = Object.keys(PANELS) as PanelName[];

function togglePanel(name: PanelName): void {
  useDesign.setState(({ panel, showsReach }) => ({
    panel: panel === name ? undefined : name,
    // The canvas shows one or the other.
    showsReach: showsReach && name !== 'path',
    tracedPath: undefined,
  }));
}

function PanelContent({ name }: { name: PanelName }): ReactNode {
  const { plan, validation } = useDesign((state) => state.analysis);
  if (name === 'problems') return <ProblemsPanel />;
  if (!plan || !validation.range)
    return (
      <p className="panel-note">This needs a valid range. Fix the errors listed under Problems.</p>
    );
  if (name === 'path') return <PathPanel />;
  if (name === 'pivots') return <PivotsPanel range={validation.range} plan={plan} />;
  return name === 'matrix' ? <MatrixPanel plan={plan} /> : <PlanPanel plan={plan} />;
}

export function BottomPanel({ name }: { name: PanelName }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <section className="scroll design-panel" aria-label={PANELS[name].title} tabIndex={0}>
      <PanelContent name={name} />
    </section>
  );
}

/** The strip that opens and closes the panels, which stay shut until wanted to leave the canvas room. */
export function PanelStrip(): ReactNode {
  const open = useDesign((state) => state.panel);
  const { problems, plan } = useDesign((state) => state.analysis);
  const hasErrors = problems.some(({ severity }) => severity === 'error');
  const tone = hasErrors ? 'danger' : problems.length > 0 ? 'warn' : 'ok';
  useCommands(
    NAMES.map((name) => ({
      id: `design.${name}`,
      title: `Show or hide: ${PANELS[name].title}`,
      run: () => togglePanel(name),
    })),
  );
  return (
    <div className="panel-strip">
      {NAMES.map((name) => {
        const { title, icon: Icon } = PANELS[name];
        return (
          <button
            key={name}
            type="button"
            aria-pressed={open === name}
            onClick={() => togglePanel(name)}
          >
            {Icon ? <Icon size={13} aria-hidden /> : <ToneIcon tone={tone} size={13} />}
            {title}
            {name === 'problems' && <span className="count">{problems.length}</span>}
          </button>
        );
      })}
      <span className="spacer" />
      <span className="faint truncate">{plan && totalsText(plan)}</span>
    </div>
  );
}
