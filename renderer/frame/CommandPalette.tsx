import { Command } from 'cmdk';
import { Dialog } from 'radix-ui';
import type { ReactNode } from 'react';
import { create } from 'zustand';
import { Shortcut } from '../ui/index.ts';
import { type Action, listCommands, runCommand, useCommandRegistry } from '../window/commands.ts';

const usePalette = create<{ open: boolean; opener?: Element | null }>(() => ({ open: false }));

export const OPEN_PALETTE: Action = {
  title: 'Command palette',
  shortcut: 'Mod+K',
  run: () => usePalette.setState({ open: true, opener: document.activeElement }),
};

function close(): void {
  usePalette.setState({ open: false });
}

// Every word must appear. A fuzzy match would put "Stop" one slip away from an unrelated query.
function matches(_id: string, query: string, [title = '']: string[] = []): number {
  const text = title.toLowerCase();
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.every((word) => text.includes(word))) return 0;
  return text.startsWith(query.toLowerCase()) ? 1 : 0.5;
}

export function CommandPalette(): ReactNode {
  const { open, opener } = usePalette();
  const commands = listCommands(useCommandRegistry().owners);
  const giveFocusBack = (event: Event): void => {
    event.preventDefault();
    if (document.activeElement === document.body && opener instanceof HTMLElement) opener.focus();
  };
  return (
    <Dialog.Root open={open} onOpenChange={close}>
      <Dialog.Portal>
        <Dialog.Overlay className="scrim" />
        <Dialog.Content
          className="dialog palette"
          aria-describedby={undefined}
          onCloseAutoFocus={giveFocusBack}
        >
          <Dialog.Title className="visually-hidden">Command palette</Dialog.Title>
          <Command label="Command" filter={matches} loop vimBindings={false}>
            <Command.Input className="palette-input" placeholder="Type a command…" />
            <Command.List className="palette-list">
              <Command.Empty className="menu-item muted">No command matches.</Command.Empty>
              {commands
                .filter(({ id }) => !id.startsWith('studio.palette'))
                .map(({ id, title, shortcut }) => (
                  <Command.Item
                    key={id}
                    value={id}
                    keywords={[title]}
                    className="menu-item"
                    onSelect={() => {
                      close();
                      // After the dialog has let go of the focus, which the command may want.
                      setTimeout(() => runCommand(id));
                    }}
                  >
                    <span className="spacer truncate">{title}</span>
                    {shortcut && <Shortcut keys={shortcut} />}
                  </Command.Item>
                ))}
            </Command.List>
          </Command>
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
