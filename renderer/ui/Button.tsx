import { Copy, type LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { Spinner } from './Badge.tsx';
import { Tooltip, type TooltipProps } from './Tooltip.tsx';
import { toast } from './toasts.tsx';

interface ButtonProps extends ComponentProps<'button'> {
  variant?: 'default' | 'primary' | 'ghost' | 'danger';
  size?: 'normal' | 'small';
  icon?: LucideIcon;
  /** Shows a spinner and takes no clicks. */
  busy?: boolean;
}

export function Button({
  variant = 'default',
  size = 'normal',
  icon: Icon,
  busy,
  disabled,
  className = '',
  children,
  ...rest
}: ButtonProps): ReactNode {
  return (
    <button
      type="button"
      className={`button ${className}`}
      data-variant={variant}
      data-size={size}
      disabled={disabled || busy}
      {...rest}
    >
      {busy ? <Spinner /> : Icon && <Icon size={14} aria-hidden />}
      {children}
    </button>
  );
}

interface IconButtonProps extends Omit<ComponentProps<'button'>, 'children'> {
  icon: LucideIcon;
  /** Its accessible name and its tooltip. */
  label: string;
  shortcut?: string;
  side?: TooltipProps['side'];
  pressed?: boolean;
}

export function IconButton({
  icon: Icon,
  label,
  shortcut,
  side,
  pressed,
  className = '',
  ...rest
}: IconButtonProps): ReactNode {
  return (
    <Tooltip label={label} shortcut={shortcut} side={side}>
      <button
        type="button"
        className={`icon-button ${className}`}
        aria-label={label}
        aria-pressed={pressed}
        {...rest}
      >
        <Icon size={15} aria-hidden />
      </button>
    </Tooltip>
  );
}

// The clipboard API needs a permission, and the desktop app grants none.
function copyText(text: string): boolean {
  const fill = (event: ClipboardEvent): void => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
    event.stopPropagation();
  };
  window.addEventListener('copy', fill, true);
  const copied = document.execCommand('copy');
  window.removeEventListener('copy', fill, true);
  return copied;
}

export function CopyButton({ text, label = 'Copy' }: { text: string; label?: string }): ReactNode {
  const copy = (): void => {
    if (copyText(text)) toast('Copied.');
    else toast('The browser refused to copy. Select the text instead.', { tone: 'warn' });
  };
  return <IconButton icon={Copy} label={label} onClick={copy} />;
}
