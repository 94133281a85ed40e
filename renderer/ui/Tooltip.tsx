import { Tooltip as Radix } from 'radix-ui';
import type { FocusEvent, ReactNode } from 'react';
import { Shortcut } from './Shortcut.tsx';

export interface TooltipProps {
  label: ReactNode;
  shortcut?: string;
  side?: 'top' | 'right' | 'bottom' | 'left';
  children: ReactNode;
}

/** A dialog that closes hands the focus back from nowhere, which is no request for a hint. */
function ignoreReturnedFocus(event: FocusEvent): void {
  if (!event.relatedTarget) event.preventDefault();
}

export function Tooltip({ label, shortcut, side = 'bottom', children }: TooltipProps): ReactNode {
  return (
    <Radix.Root disableHoverableContent>
      <Radix.Trigger asChild onFocus={ignoreReturnedFocus}>
        {children}
      </Radix.Trigger>
      <Radix.Portal>
        <Radix.Content className="tooltip" side={side} sideOffset={6} collisionPadding={8}>
          {label}
          {shortcut && <Shortcut keys={shortcut} />}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}
