/** What a terminal is sent for the keystrokes of the `terminal` tool. Key names are tmux's. */
const NAMED = new Map(
  Object.entries({
    Enter: '\r',
    Escape: '\x1b',
    Tab: '\t',
    BTab: '\x1b[Z',
    Space: ' ',
    BSpace: '\x7f',
    IC: '\x1b[2~',
    DC: '\x1b[3~',
    'C-Space': '\0',
    'C-?': '\x7f',
    PageUp: '\x1b[5~',
    PPage: '\x1b[5~',
    PageDown: '\x1b[6~',
    NPage: '\x1b[6~',
    F1: '\x1bOP',
    F2: '\x1bOQ',
    F3: '\x1bOR',
    F4: '\x1bOS',
    F5: '\x1b[15~',
    F6: '\x1b[17~',
    F7: '\x1b[18~',
    F8: '\x1b[19~',
    F9: '\x1b[20~',
    F10: '\x1b[21~',
    F11: '\x1b[23~',
    F12: '\x1b[24~',
  }),
);
const CURSOR = new Map(
  Object.entries({ Up: 'A', Down: 'B', Right: 'C', Left: 'D', Home: 'H', End: 'F' }),
);
const CONTROL_MASK = 0x1f;

/** A key's name counts only when it is the whole text. */
export function encodeKeys(keystrokes: string, { applicationCursor = false } = {}): string {
  const cursor = CURSOR.get(keystrokes);
  if (cursor) return `\x1b${applicationCursor ? 'O' : '['}${cursor}`;
  if (/^C-[a-zA-Z@[\\\]^_]$/.test(keystrokes))
    return String.fromCharCode(keystrokes.charCodeAt(2) & CONTROL_MASK);
  if (/^M-\S$/.test(keystrokes)) return `\x1b${keystrokes[2]}`;
  return NAMED.get(keystrokes) ?? keystrokes.replace(/\r?\n/g, '\r');
}
