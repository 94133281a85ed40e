import type { LucideIcon } from 'lucide-react';
import { Tabs as Radix } from 'radix-ui';
import { type ReactNode, useEffect, useRef } from 'react';

export interface Tab<Id extends string = string> {
  id: Id;
  icon?: LucideIcon;
  label: ReactNode;
  count?: number;
}

interface TabsProps<Id extends string> {
  /** The accessible name of the list of tabs. */
  label: string;
  tabs: Tab<Id>[];
  value: Id;
  onChange(id: Id): void;
  /** After a click or Enter on any tab, once the tab has taken the focus. Not for an arrow key. */
  onPress?(id: Id): void;
  /** Shown at the far end of the strip. */
  actions?: ReactNode;
  /** The chosen tab's content. Without it, only the strip is drawn. */
  children?: ReactNode;
}

export function Tabs<Id extends string>(props: TabsProps<Id>): ReactNode {
  const { label, tabs, value, onChange, onPress, actions, children } = props;
  const hasPanel = children !== undefined;
  const list = useRef<HTMLDivElement>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a newly chosen tab may be out of view.
  useEffect(() => {
    list.current?.querySelector('[data-state=active]')?.scrollIntoView({ block: 'nearest' });
  }, [value]);
  return (
    <Radix.Root
      className={hasPanel ? 'pane' : undefined}
      value={value}
      onValueChange={(id) => onChange(id as Id)}
    >
      <div className="tabs">
        <Radix.List
          ref={list}
          className="tabs-list"
          aria-label={label}
          onWheel={({ currentTarget, deltaY }) => currentTarget.scrollBy(deltaY, 0)}
        >
          {tabs.map((tab) => (
            <Radix.Trigger
              key={tab.id}
              value={tab.id}
              className="tab"
              onClick={() => onPress?.(tab.id)}
              {...(hasPanel && tab.id === value ? {} : { 'aria-controls': undefined })}
            >
              {tab.icon && <tab.icon size={13} aria-hidden />}
              {tab.label}
              {tab.count !== undefined && <span className="count">{tab.count}</span>}
            </Radix.Trigger>
          ))}
        </Radix.List>
        {actions && <div className="tabs-actions">{actions}</div>}
      </div>
      {hasPanel && (
        <Radix.Content value={value} className="pane" tabIndex={-1}>
          {children}
        </Radix.Content>
      )}
    </Radix.Root>
  );
}
