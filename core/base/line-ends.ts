/** Git on Windows rewrites line ends unasked. The evidence is then broken, but the reviewer should learn why. */
export const CONVERTED =
  'its line ends were changed to CRLF, as Git does on Windows; ask for it again as an archive';

/** The file as it was before such a change. Undefined when its first line shows none. */
export function withPlainLineEnds(bytes: Uint8Array): Uint8Array | undefined {
  if (bytes[bytes.indexOf(0x0a) - 1] !== 0x0d) return undefined;
  const plain = new Uint8Array(bytes.length);
  let length = 0;
  for (let at = 0; at < bytes.length; at++) {
    if (bytes[at] !== 0x0d || bytes[at + 1] !== 0x0a) plain[length++] = bytes[at] as number;
  }
  return plain.subarray(0, length);
}
