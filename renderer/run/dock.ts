import { create } from 'zustand';
import { api } from '../api/client.ts';
import { toastFailure } from '../ui/index.ts';
import { readViewState, writeViewState } from '../window/view-state.ts';

/** How one run's bottom pane is arranged. */
export interface Dock {
  /** The session in front; with none, the logs are. A new object asks for the focus. */
  front?: { session: string; focus: boolean };
  /** For a session opened as a split, the tab that it joined. */
  tabOf: [session: string, tab: string][];
  /** The widths of each tab's splits, by its sessions. */
  widths: Record<string, Record<string, number>>;
  /** Whose logs to show: a guest or an image. */
  logName?: string;
}

const FIRST_SIZE = { cols: 120, rows: 20 };
const opening = new Set<string>();
const untouched: Dock = { tabOf: [], widths: {} };
const useDocks = create<{ docks: Map<string, Dock> }>(() => ({
  docks: new Map(readViewState<[string, Dock][]>('docks')),
}));
useDocks.subscribe(({ docks }) => writeViewState('docks', [...docks]));

export function useDock(id: string): Dock {
  return useDocks(({ docks }) => docks.get(id) ?? untouched);
}

function change(id: string, changed: (dock: Dock) => Partial<Dock>): void {
  useDocks.setState(({ docks }) => {
    const dock = docks.get(id) ?? untouched;
    return { docks: new Map(docks).set(id, { ...dock, ...changed(dock) }) };
  });
}

export function showLogs(id: string, logName?: string): void {
  change(id, () => ({ front: undefined, logName }));
}

export function showTerminal(id: string, session: string, focus = true): void {
  change(id, () => ({ front: { session, focus } }));
}

export function tabOf(dock: Dock, session: string): string {
  return dock.tabOf.find(([split]) => split === session)?.[1] ?? session;
}

export function keepWidths(id: string, sessions: string[], widths: Record<string, number>): void {
  change(id, (dock) => ({ widths: { ...dock.widths, [sessions.join(' ')]: widths } }));
}

export function widthsOf(dock: Dock, sessions: string[]): Record<string, number> | undefined {
  const key = sessions.join(' ');
  return Object.hasOwn(dock.widths, key) ? dock.widths[key] : undefined;
}

/** Opens a shell, by default on the foothold: in a new tab, or beside the session `splitting`. */
export async function openTerminal(id: string, guest?: string, splitting?: string): Promise<void> {
  // A double click asks twice.
  const request = `${id}/${guest}`;
  if (opening.has(request)) return;
  opening.add(request);
  const opened = await api.runs.terminal.open({ id, guest, ...FIRST_SIZE }).catch(toastFailure);
  opening.delete(request);
  if (!opened) return;
  const { session } = opened;
  change(id, (dock) => ({
    front: { session, focus: true },
    tabOf: splitting ? [...dock.tabOf, [session, tabOf(dock, splitting)]] : dock.tabOf,
  }));
}
