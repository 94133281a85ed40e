import { Command, FolderOpen, Monitor, Moon, Sun } from 'lucide-react';
import type { ReactNode } from 'react';
import { hasEnded } from '../../core/format/run/state.ts';
import { chooseTheme, useTheme } from '../theme/theme.ts';
import { IconButton, Menu, Tooltip } from '../ui/index.ts';
import { CommandButton } from '../window/CommandButton.tsx';
import { chooseAndOpen } from '../window/choose-path.ts';
import { showView, useNavigation } from '../window/navigation.ts';
import { usePreferences } from '../window/preferences.ts';
import { useRuns } from '../window/runs-store.ts';
import { OPEN_PALETTE } from './CommandPalette.tsx';
import { views } from './views.ts';

const themes = [
  { theme: 'light', label: 'Light', icon: Sun },
  { theme: 'dark', label: 'Dark', icon: Moon },
  { theme: 'system', label: 'As the system', icon: Monitor },
] as const;

function ThemeMenu(): ReactNode {
  const chosen = usePreferences((preferences) => preferences.theme);
  const items = themes.map(({ theme, ...item }) => ({
    ...item,
    checked: theme === chosen,
    run: () => chooseTheme(theme),
  }));
  return (
    <Menu side="right" items={items}>
      <IconButton icon={useTheme().theme === 'dark' ? Moon : Sun} label="Theme" side="right" />
    </Menu>
  );
}

export function ActivityRail(): ReactNode {
  const current = useNavigation((navigation) => navigation.view);
  const liveCount = useRuns().filter((run) => !hasEnded(run.status)).length;
  return (
    <nav className="rail" aria-label="Views">
      {views.map(({ name, title, icon: Icon, shortcut }) => (
        <Tooltip key={name} label={title} shortcut={shortcut} side="right">
          <a
            href={`#${name}`}
            className="rail-item"
            aria-current={name === current ? 'page' : undefined}
            draggable={false}
            onClick={(event) => {
              event.preventDefault();
              showView(name);
            }}
          >
            <Icon size={18} strokeWidth={1.75} aria-hidden />
            {title}
            {name === 'run' && liveCount > 0 && <span className="rail-count">{liveCount}</span>}
          </a>
        </Tooltip>
      ))}
      <span className="spacer" />
      <IconButton
        icon={FolderOpen}
        label="Open…"
        shortcut="Mod+O"
        side="right"
        onClick={() => chooseAndOpen()}
      />
      <CommandButton icon={Command} action={OPEN_PALETTE} side="right" />
      <ThemeMenu />
    </nav>
  );
}
