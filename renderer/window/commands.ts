import { createContext, useContext, useEffect, useId, useRef } from 'react';
import { create } from 'zustand';
import { toastFailure } from '../ui/toasts.tsx';

export interface Action {
  title: string;
  /** Such as `Mod+Shift+B`, `Space` or `ArrowLeft`. Mod is ⌘ on macOS and Ctrl elsewhere. */
  shortcut?: string;
  /** Leaves it out for now. */
  disabled?: boolean;
  run(): unknown;
}

export type Command = Action & { id: string };

/** Views stay mounted behind the one in front, so that they keep their state. */
export const ViewIsActive = createContext(true);

export function useViewIsActive(): boolean {
  return useContext(ViewIsActive);
}

export const useCommandRegistry = create<{ owners: Map<string, Command[]> }>(() => ({
  owners: new Map(),
}));

function register(owner: string, commands: Command[] | undefined): void {
  const owners = new Map(useCommandRegistry.getState().owners);
  if (commands) owners.set(owner, commands);
  else owners.delete(owner);
  useCommandRegistry.setState({ owners });
}

/** The view's own commands, then the frame's. */
export function listCommands(owners: Map<string, Command[]>): Command[] {
  const rank = ({ id }: Command): number => Number(id.startsWith('studio.'));
  return [...owners.values()]
    .reverse()
    .flat()
    .sort((a, b) => rank(a) - rank(b));
}

export function runCommand(id: string): void {
  const command = listCommands(useCommandRegistry.getState().owners).find((one) => one.id === id);
  Promise.resolve(command?.run()).catch(toastFailure);
}

/** Adds to the palette and binds the shortcuts while the caller's view is in front. No memo needed. */
export function useCommands(commands: Command[]): void {
  const owner = useId();
  const active = useViewIsActive();
  const latest = useRef(commands);
  latest.current = commands;
  const signature = JSON.stringify(commands.filter((command) => !command.disabled));
  useEffect(() => {
    if (!active) return;
    const described: Omit<Command, 'run'>[] = JSON.parse(signature);
    const runLatest = (id: string): unknown => latest.current.find((now) => now.id === id)?.run();
    register(
      owner,
      described.map((command) => ({ ...command, run: () => runLatest(command.id) })),
    );
    return () => register(owner, undefined);
  }, [owner, active, signature]);
}
