import type { ITerminalOptions } from '@xterm/xterm';
import { token } from '../theme/theme.ts';

const FONT_SIZE = 12.5;

/** xterm measures its cells once, so the font must be there before a terminal opens. */
export function terminalFontLoaded(): Promise<unknown> {
  return document.fonts.load(`${FONT_SIZE}px ${token('--font-mono')}`).catch(() => undefined);
}

/** The look of a terminal in the theme now in force. */
export function terminalAppearance(): ITerminalOptions {
  const hues = {
    Red: '--danger',
    Green: '--ok',
    Yellow: '--warn',
    Blue: '--series-1',
    Magenta: '--series-4',
    Cyan: '--series-2',
  };
  const colours = Object.entries(hues).flatMap(([hue, name]) => [
    [hue.toLowerCase(), token(name)],
    [`bright${hue}`, token(name)],
  ]);
  return {
    fontFamily: token('--font-mono'),
    fontSize: FONT_SIZE,
    lineHeight: 1.1,
    minimumContrastRatio: 4.5,
    theme: {
      ...Object.fromEntries(colours),
      background: token('--bg'),
      foreground: token('--text'),
      cursor: token('--accent-text'),
      cursorAccent: token('--bg'),
      selectionBackground: `${token('--accent')}55`,
    },
  };
}
