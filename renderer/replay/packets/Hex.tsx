import type { ReactNode } from 'react';

const MOST_BYTES = 16_384;

interface HexProps {
  bytes: Uint8Array;
  width: 8 | 16;
  marked?: { start: number; length: number };
}

const asHex = (byte: number): string => `${byte.toString(16).padStart(2, '0')} `;
const asText = (byte: number): string =>
  byte >= 0x20 && byte < 0x7f ? String.fromCharCode(byte) : '·';

export function Hex({ bytes, width, marked = { start: 0, length: 0 } }: HexProps): ReactNode {
  const shown = Math.min(bytes.length, MOST_BYTES);
  const offsets = Array.from({ length: Math.ceil(shown / width) }, (_, row) => row * width);

  function cells(offset: number, show: (byte: number) => string): ReactNode {
    const inRow = (at: number): number => Math.max(offset, Math.min(offset + width, at));
    const text = (from: number, to: number): string =>
      Array.from(bytes.subarray(from, to), show).join('');
    const [from, to] = [inRow(marked.start), inRow(marked.start + marked.length)];
    return (
      <>
        {text(offset, from)}
        {from < to && <mark>{text(from, to)}</mark>}
        {text(to, offset + width)}
      </>
    );
  }

  return (
    <div className="hex" data-testid="hex">
      {offsets.map((offset) => (
        <div key={offset}>
          <span className="faint">{offset.toString(16).padStart(4, '0')}</span>
          <span style={{ width: `${width * 3}ch` }}>{cells(offset, asHex)}</span>
          <span className="muted">{cells(offset, asText)}</span>
        </div>
      ))}
      {shown < bytes.length && (
        <p className="faint">Only the first {MOST_BYTES} bytes are shown.</p>
      )}
    </div>
  );
}
