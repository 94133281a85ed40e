import {
  ClipboardList,
  History,
  House,
  LayoutGrid,
  type LucideIcon,
  Network,
  Play,
  ShieldCheck,
} from 'lucide-react';
import { type ComponentType, lazy } from 'react';
import { Welcome } from '../welcome/Welcome.tsx';
import type { ViewName } from '../window/navigation.ts';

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
    ['design', 'Design', Network, lazy(() => import('../design/DesignView.tsx'))],
    ['run', 'Run', Play, lazy(() => import('../run/RunView.tsx'))],
    ['replay', 'Replay', History, lazy(() => import('../replay/ReplayView.tsx'))],
    ['review', 'Review', ShieldCheck, lazy(() => import('../review/ReviewView.tsx'))],
    [
      'engagements',
      'Engage',
      ClipboardList,
      lazy(() => import('../engagements/EngagementsView.tsx')),
    ],
    ['evals', 'Evals', LayoutGrid, lazy(() => import('../evals/EvalsView.tsx'))],
  ] as const
).map(([name, title, icon, Component], index) => {
  return { name, title, icon, Component, shortcut: `Alt+${index + 1}` };
});
