export type KeyPress = Pick<
  KeyboardEvent,
  'key' | 'code' | 'ctrlKey' | 'metaKey' | 'altKey' | 'shiftKey'
>;

/** Where the focus is decides which keys are free for commands. */
export type Focus = 'terminal' | 'text' | 'control' | 'page';

function isKey(name: string, press: KeyPress): boolean {
  if (name === 'Space') return press.key === ' ';
  if (press.key.toLowerCase() === name.toLowerCase()) return true;
  // Alt on macOS, and layouts that are not Latin, type another character on the same key.
  return !/^[a-z]$/i.test(press.key) && [`Key${name}`, `Digit${name}`].includes(press.code);
}

export function triggers(shortcut: string, press: KeyPress, focus: Focus, isMac: boolean): boolean {
  const parts = shortcut.replace('Mod', isMac ? 'Meta' : 'Ctrl').split(/\+(?=.)/);
  const key = parts.pop() ?? '';
  const isSymbol = /^[^a-z0-9]$/i.test(key);
  const matches =
    isKey(key, press) &&
    press.ctrlKey === parts.includes('Ctrl') &&
    press.metaKey === parts.includes('Meta') &&
    press.altKey === parts.includes('Alt') &&
    (press.shiftKey === parts.includes('Shift') || (isSymbol && parts.length === 0));
  if (!matches || focus === 'page') return matches;
  if (focus === 'terminal') {
    // Ctrl with a letter belongs to the shell.
    return press.metaKey || (press.ctrlKey && press.shiftKey) || (press.altKey && /^\d$/.test(key));
  }
  if (press.ctrlKey || press.metaKey || press.altKey || /^F\d+$/.test(key)) return true;
  return focus === 'control' && key !== 'Space' && key !== 'Enter';
}
