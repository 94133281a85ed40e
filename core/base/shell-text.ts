/** One shell word that means exactly this text. */
export function quote(text: string | number): string {
  return `'${String(text).replaceAll("'", `'\\''`)}'`;
}

/** Shell text that pipes these lines, verbatim, into a command. */
export function feed(lines: string[], command: string): string {
  return `printf '%s\\n' ${quote(lines.join('\n'))} | ${command}`;
}
