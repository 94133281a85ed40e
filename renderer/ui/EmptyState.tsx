import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Spinner } from './Badge.tsx';

interface EmptyStateProps {
  icon?: LucideIcon;
  title: string;
  /** What to do next. */
  children?: ReactNode;
  actions?: ReactNode;
}

export function EmptyState({ icon: Icon, title, children, actions }: EmptyStateProps): ReactNode {
  return (
    <div className="empty-state">
      {Icon && (
        <span className="empty-state-icon">
          <Icon size={20} aria-hidden />
        </span>
      )}
      <h2>{title}</h2>
      {children && <div className="empty-state-text">{children}</div>}
      {actions && <div className="actions">{actions}</div>}
    </div>
  );
}

export function Loading({ size = 18 }: { size?: number }): ReactNode {
  return (
    <div className="empty-state">
      <Spinner size={size} />
    </div>
  );
}
