import type { ReactNode } from 'react';

export const isMac = /Mac/.test(navigator.platform);

const names: Record<string, string> = isMac
  ? { Mod: '⌘', Shift: '⇧', Alt: '⌥', Ctrl: '⌃' }
  : { Mod: 'Ctrl' };

/** Shows a shortcut such as `Mod+Shift+P` in this platform's words. */
export function Shortcut({ keys }: { keys: string }): ReactNode {
  return (
    <span className="shortcut">
      {keys.split('+').map((key) => (
        <kbd key={key}>{names[key] ?? key.replace(/^Arrow/, '')}</kbd>
      ))}
    </span>
  );
}
