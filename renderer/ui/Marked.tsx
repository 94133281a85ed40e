import type { ReactNode } from 'react';

const LEAD_CHARACTERS = 24;

/** A line that a search found, from just before what was sought. */
export function Marked({ line, sought }: { line: string; sought: string }): ReactNode {
  const at = Math.max(0, line.toLowerCase().indexOf(sought.toLowerCase()));
  const lead =
    at > LEAD_CHARACTERS ? `…${line.slice(at - LEAD_CHARACTERS, at)}` : line.slice(0, at);
  return (
    <>
      {lead}
      <mark>{line.slice(at, at + sought.length)}</mark>
      {line.slice(at + sought.length)}
    </>
  );
}
