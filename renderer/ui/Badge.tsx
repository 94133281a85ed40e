import {
  CircleCheck,
  CircleDashed,
  CircleX,
  Info,
  LoaderCircle,
  TriangleAlert,
} from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';

export type Tone = 'ok' | 'warn' | 'danger' | 'info' | 'busy' | 'neutral';

/** How a state is shown. */
export interface Look {
  tone: Tone;
  label: string;
}

const icons = {
  ok: CircleCheck,
  warn: TriangleAlert,
  danger: CircleX,
  info: Info,
  busy: LoaderCircle,
  neutral: CircleDashed,
};

/** Each tone has its own shape, so that no state is told by colour alone. */
export function ToneIcon({ tone, size = 14 }: { tone: Tone; size?: number }): ReactNode {
  const Icon = icons[tone];
  return <Icon size={size} className="tone-icon" data-tone={tone} aria-hidden />;
}

export function Spinner({ size }: { size?: number }): ReactNode {
  return <ToneIcon tone="busy" size={size} />;
}

export function Badge({
  tone = 'neutral',
  children,
  ...rest
}: ComponentProps<'span'> & { tone?: Tone }): ReactNode {
  return (
    <span {...rest} className="badge" data-tone={tone}>
      <ToneIcon tone={tone} size={12} />
      {children}
    </span>
  );
}
