import { Check, type LucideIcon } from 'lucide-react';
import { DropdownMenu } from 'radix-ui';
import type { ReactNode } from 'react';
import { IconButton } from './Button.tsx';

export interface MenuItem {
  label: string;
  icon?: LucideIcon;
  checked?: boolean;
  disabled?: boolean;
  run(): void;
}

interface MenuProps {
  items: MenuItem[];
  side?: 'right';
  /** The button that opens it. */
  children: ReactNode;
}

export function Menu({ items, side, children }: MenuProps): ReactNode {
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>{children}</DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content className="menu" side={side} align="end" sideOffset={4}>
          {items.map(({ label, icon: Icon, checked, disabled, run }) => (
            <DropdownMenu.Item key={label} className="menu-item" disabled={disabled} onSelect={run}>
              {Icon && <Icon size={14} aria-hidden />}
              <span className="spacer">{label}</span>
              {checked && <Check size={14} aria-label="chosen" />}
            </DropdownMenu.Item>
          ))}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

export function MenuButton(props: {
  icon: LucideIcon;
  label: string;
  items: MenuItem[];
}): ReactNode {
  return (
    <Menu items={props.items}>
      <IconButton icon={props.icon} label={props.label} />
    </Menu>
  );
}
