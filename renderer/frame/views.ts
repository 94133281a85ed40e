import { History, House, type LucideIcon, Network, Play, ShieldCheck } from 'lucide-react';
import { type ComponentType, lazy } from 'react';
import { Welcome } from '../welcome/Welcome.tsx';
import type { ViewName } from './navigation.ts';

const modules = import.meta.glob<{ default: ComponentType }>(
  '../{design/Design,run/Run,replay/Replay,review/Review}View.tsx',
);

function load(path: string): ComponentType {
  return lazy(() => modules[path]?.() ?? Promise.reject(new Error(`${path} was not built.`)));
}

export interface View {
  name: ViewName;
  title: string;
  icon: LucideIcon;
  shortcut: string;
  Component: ComponentType;
}

export const views: View[] = (
  [
    ['welcome', 'Home', House, Welcome],
    ['design', 'Design', Network, load('../design/DesignView.tsx')],
    ['run', 'Run', Play, load('../run/RunView.tsx')],
    ['replay', 'Replay', History, load('../replay/ReplayView.tsx')],
    ['review', 'Review', ShieldCheck, load('../review/ReviewView.tsx')],
  ] as const
).map(([name, title, icon, Component], index) => {
  return { name, title, icon, Component, shortcut: `Alt+${index + 1}` };
});
