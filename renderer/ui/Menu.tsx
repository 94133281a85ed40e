import { Check, type LucideIcon } from 'lucide-react';
import { DropdownMenu } from 'radix-ui';
import type { ReactNode } from 'react';
import { Shortcut } from './Shortcut.tsx';

export interface MenuItem {
  label: string;
  icon?: LucideIcon;
  shortcut?: string;
  checked?: boolean;
  disabled?: boolean;
  danger?: boolean;
  run(): void;
}

interface MenuProps {
  items: MenuItem[];
  side?: 'top' | 'right' | 'bottom';
  align?: 'start' | 'end';
  /** The button that opens it. */
  children: ReactNode;
}

export function Menu({ items, side, align = 'end', children }: MenuProps): ReactNode {
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>{children}</DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content className="menu" side={side} align={align} sideOffset={4}>
          {items.map(({ label, icon: Icon, shortcut, checked, disabled, danger, run }) => (
            <DropdownMenu.Item
              key={label}
              className="menu-item"
              data-danger={danger || undefined}
              disabled={disabled}
              onSelect={run}
            >
              {Icon && <Icon size={14} aria-hidden />}
              <span className="spacer">{label}</span>
              {shortcut && <Shortcut keys={shortcut} />}
              {checked && <Check size={14} aria-label="chosen" />}
            </DropdownMenu.Item>
          ))}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}
