import {
  ArrowRight,
  FolderDown,
  FolderOpen,
  type LucideIcon,
  Network,
  Plus,
  ShieldCheck,
  X,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { formatCount } from '../../core/base/quantities.ts';
import { api } from '../api/client.ts';
import {
  Button,
  baseName,
  formatAgo,
  IconButton,
  ListRow,
  Shortcut,
  toastFailure,
} from '../ui/index.ts';
import { chooseAndOpen } from '../window/choose-path.ts';
import { useCommands } from '../window/commands.ts';
import { openPath, showDesign } from '../window/navigation.ts';
import { changeRecents, usePreferences } from '../window/preferences.ts';
import { shortPath, useSession } from '../window/session.ts';
import './welcome.css';

interface CardProps {
  icon: LucideIcon;
  title: string;
  footer: string;
  open(): unknown;
  children: ReactNode;
}

let isCopying = false;

/** The shipped example stays as it is. A double click makes one copy. */
async function startFrom(name: string): Promise<void> {
  if (isCopying) return;
  isCopying = true;
  await api.workspace.copyExample({ name }).then(showDesign, toastFailure);
  isCopying = false;
}

function Card({ icon: Icon, title, footer, open, children }: CardProps): ReactNode {
  return (
    <button type="button" className="welcome-card" onClick={open}>
      <span className="welcome-card-title">
        <Icon size={16} aria-hidden />
        {/* The launch benchmark times when this is painted. */}
        <strong className="truncate" {...{ elementtiming: 'usable' }}>
          {title}
        </strong>
      </span>
      <span className="welcome-card-text">{children}</span>
      <span className="welcome-card-footer">
        {footer}
        <ArrowRight size={14} aria-hidden />
      </span>
    </button>
  );
}

function Recents(): ReactNode {
  const recents = usePreferences((preferences) => preferences.recents);
  if (recents.length === 0) return null;
  return (
    <section aria-label="Recent">
      <h2>Recent</h2>
      {recents.slice(0, 6).map(({ kind, path, opened }) => (
        <div key={path} className="welcome-recent">
          <ListRow
            icon={kind === 'range' ? <Network size={14} /> : <ShieldCheck size={14} />}
            trailing={formatAgo(opened)}
            onClick={() => openPath(path)}
          >
            {baseName(path)} <span className="welcome-path">{shortPath(path)}</span>
          </ListRow>
          <IconButton
            icon={X}
            label="Remove from recent items"
            onClick={() => changeRecents({ forget: path })}
          />
        </div>
      ))}
    </section>
  );
}

export function Welcome(): ReactNode {
  const { ranges, record } = useSession((session) => session.examples);
  useCommands(
    ranges.map(({ name }) => ({
      id: `welcome.example:${name}`,
      title: `Start from the example ${name}`,
      run: () => startFrom(name),
    })),
  );
  return (
    <div className="scroll">
      <div className="welcome">
        <header className="welcome-head">
          <img src="./icon.svg" alt="" width={52} height={52} />
          <div className="spacer">
            <h1>Range Studio</h1>
            <p className="muted">
              Draw a cyber range, run it, and keep a record that anyone can verify.
            </p>
          </div>
          <Button icon={FolderOpen} onClick={() => chooseAndOpen()}>
            Open…
          </Button>
          <Button icon={Plus} variant="primary" onClick={() => showDesign()}>
            New range
          </Button>
        </header>
        <section aria-label="Examples">
          <h2>Start from an example</h2>
          <div className="welcome-cards">
            {ranges.map(({ name, description, guests, networks }) => (
              <Card
                key={name}
                icon={Network}
                title={name}
                open={() => startFrom(name)}
                footer={`${formatCount(guests, 'guest')} · ${formatCount(networks, 'segment')}`}
              >
                {description}
              </Card>
            ))}
          </div>
        </section>
        <section aria-label="Records">
          <h2>Check evidence</h2>
          <div className="welcome-cards">
            {record && (
              <Card
                icon={ShieldCheck}
                title="Sample record"
                open={() => openPath(record)}
                footer="Needs no Docker"
              >
                A sealed run. Verify it, then replay its terminal and packets.
              </Card>
            )}
            <div className="welcome-drop">
              <FolderDown size={20} aria-hidden />
              <strong>Drop a record, a vault or a sealed eval anywhere in this window</strong>
              <span className="muted">
                Ranges, containerlab topologies and Compose files open the same way.
              </span>
              <Button size="small" onClick={() => chooseAndOpen('file')}>
                Choose a file…
              </Button>
            </div>
          </div>
        </section>
        <Recents />
        <p className="welcome-keys">
          <Shortcut keys="Mod+K" /> Every command <Shortcut keys="Mod+O" /> Open{' '}
          <Shortcut keys="Alt+1…7" /> Switch view
        </p>
      </div>
    </div>
  );
}
