import type { ReactNode } from 'react';
import { Group, Panel, Separator } from 'react-resizable-panels';
import { savePreferences, usePreferences } from './preferences.ts';

interface SplitPane {
  id: string;
  content: ReactNode;
  /** Pixels, or a string such as `40%`. With none, the pane takes what is left. */
  size?: number | string;
  minSize?: number;
  className?: string;
}

interface SplitProps {
  id: string;
  orientation?: 'horizontal' | 'vertical';
  /** Panes with no content are left out. */
  panes: SplitPane[];
}

/** Panes side by side or stacked, whose sizes are remembered under `id`. */
export function Split({ id, orientation = 'horizontal', panes }: SplitProps): ReactNode {
  const shown = panes.filter((pane) => pane.content);
  const key = [id, ...shown.map((pane) => pane.id)].join(':');
  return (
    <Group
      orientation={orientation}
      defaultLayout={usePreferences.getState().layouts[key]}
      onLayoutChanged={(layout, { isUserInteraction }) => {
        if (isUserInteraction) savePreferences({ layouts: { [key]: layout } });
      }}
    >
      {shown.flatMap((pane, index) => [
        index > 0 && <Separator key={`before-${pane.id}`} className="separator" />,
        <Panel
          key={pane.id}
          id={`${id}-${pane.id}`}
          className={`pane ${pane.className ?? ''}`}
          defaultSize={pane.size}
          minSize={pane.minSize ?? 120}
          groupResizeBehavior={typeof pane.size === 'number' ? 'preserve-pixel-size' : undefined}
        >
          {pane.content}
        </Panel>,
      ])}
    </Group>
  );
}

interface ViewLayoutProps {
  id: string;
  /** Spans the whole view, above the panes. */
  toolbar?: ReactNode;
  sidebar?: ReactNode;
  inspector?: ReactNode;
  bottom?: ReactNode;
  /** First shares of the view, such as `20%`, until the user drags. */
  sizes?: Partial<Record<'sidebar' | 'inspector' | 'bottom', string>>;
  children: ReactNode;
}

export function ViewLayout(props: ViewLayoutProps): ReactNode {
  const { id, toolbar, sidebar, inspector, bottom, sizes = {}, children } = props;
  const className = 'side-pane';
  const top = (
    <Split
      id={`${id}-top`}
      panes={[
        { id: 'main', content: children, minSize: 240 },
        {
          id: 'inspector',
          content: inspector,
          size: sizes.inspector ?? '21%',
          minSize: 232,
          className,
        },
      ]}
    />
  );
  const body = (
    <Split
      id={`${id}-body`}
      orientation="vertical"
      panes={[
        { id: 'top', content: top },
        { id: 'bottom', content: bottom, size: sizes.bottom ?? '27%', minSize: 34 },
      ]}
    />
  );
  return (
    <div className="pane">
      {toolbar}
      <div className="pane">
        <Split
          id={id}
          panes={[
            {
              id: 'sidebar',
              content: sidebar,
              size: sizes.sidebar ?? '16.5%',
              minSize: 208,
              className,
            },
            { id: 'body', content: body },
          ]}
        />
      </div>
    </div>
  );
}
