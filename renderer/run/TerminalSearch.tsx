import { type ReactNode, type RefObject, useRef, useState } from 'react';
import type { AttachedTerminal } from '../terminal/attach-terminal.ts';
import { SearchField } from '../ui/index.ts';
import { useCommands } from '../window/commands.ts';

/** Enter looks upwards from the newest output, Shift+Enter downwards, and Escape goes back. */
export function TerminalSearch({
  terminal,
}: {
  terminal: RefObject<AttachedTerminal | undefined>;
}): ReactNode {
  const field = useRef<HTMLInputElement>(null);
  const [isMissing, setMissing] = useState(false);
  useCommands([
    {
      id: 'run.find',
      title: 'Find in the terminal',
      shortcut: 'Mod+Shift+F',
      run: () => {
        field.current?.focus();
        field.current?.select();
      },
    },
  ]);
  return (
    <>
      <span className="muted run-no-match" role="status">
        {isMissing && 'No match'}
      </span>
      <SearchField
        ref={field}
        label="Find in terminal"
        onChange={() => setMissing(false)}
        onBlur={() => setMissing(false)}
        onKeyDown={({ key, currentTarget: { value }, shiftKey }) => {
          if (key === 'Enter' && value) setMissing(!terminal.current?.find(value, !shiftKey));
          if (key === 'Escape') terminal.current?.focus();
        }}
      />
    </>
  );
}
