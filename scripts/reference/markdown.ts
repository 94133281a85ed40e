export const code = (text: string): string => `\`${text}\``;

export const codeList = (names: string[]): string => names.map(code).join(', ');

export function table(headings: string[], rows: string[][]): string {
  return [headings, headings.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.join(' | ')} |`)
    .join('\n');
}
