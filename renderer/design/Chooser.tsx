import { Command } from 'cmdk';
import type { LucideIcon } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Dialog } from '../ui/index.ts';

export interface Choice {
  name: string;
  icon: LucideIcon;
  /** Shown beside the name, and searched with it. */
  detail: string;
  choose(): void;
}

const MOST_SHOWN = 100;

interface ChooserProps {
  title: string;
  choices: Choice[];
  width?: number;
  /** Shown under the list. */
  children?: ReactNode;
  onClose(): void;
}

/** Picks one of many by typing any words of it. */
export function Chooser(props: ChooserProps): ReactNode {
  const { title, choices, width = 560, children, onClose } = props;
  const [query, setQuery] = useState('');
  const words = query.toLowerCase().split(/\s+/);
  const matching = choices
    .filter(({ name, detail }) =>
      words.every((word) => `${name} ${detail}`.toLowerCase().includes(word)),
    )
    .sort((a, b) => +(b.name === query) - +(a.name === query));
  return (
    <Dialog title={title} onClose={onClose} width={width}>
      <Command className="chooser" label={title} shouldFilter={false}>
        <Command.Input
          className="input"
          placeholder="Type to narrow the list"
          value={query}
          onValueChange={setQuery}
        />
        <Command.List label={title}>
          {matching.slice(0, MOST_SHOWN).map(({ name, icon: Icon, detail, choose }) => (
            <Command.Item
              key={name}
              value={name}
              className="list-row"
              onSelect={() => {
                onClose();
                choose();
              }}
            >
              <Icon size={14} aria-hidden />
              <span className="mono">{name}</span>
              <span className="faint truncate">{detail}</span>
            </Command.Item>
          ))}
        </Command.List>
        {matching.length === 0 && <p className="muted">Nothing matches.</p>}
        {matching.length > MOST_SHOWN && (
          <p className="faint">{matching.length - MOST_SHOWN} more match.</p>
        )}
      </Command>
      {children}
    </Dialog>
  );
}
