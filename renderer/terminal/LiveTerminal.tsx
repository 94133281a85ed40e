import '@xterm/xterm/css/xterm.css';
import './terminal.css';
import { type ReactNode, type Ref, useEffect, useImperativeHandle, useRef, useState } from 'react';
import { terminalFontLoaded } from './appearance.ts';
import { type AttachedTerminal, attachTerminal } from './attach-terminal.ts';

interface LiveTerminalProps {
  id: string;
  session: string;
  /** Each new value moves the focus here. */
  focusRequest?: object;
  ref?: Ref<AttachedTerminal | undefined>;
  onFocus(): void;
}

export function LiveTerminal(props: LiveTerminalProps): ReactNode {
  const { id, session, focusRequest, ref, onFocus } = props;
  const screen = useRef<HTMLDivElement>(null);
  const [terminal, setTerminal] = useState<AttachedTerminal>();
  useImperativeHandle(ref, () => terminal, [terminal]);
  useEffect(() => {
    let attached: AttachedTerminal | undefined;
    let isMounted = true;
    void terminalFontLoaded().then(() => {
      if (!isMounted || !screen.current) return;
      attached = attachTerminal(screen.current, { id, session });
      setTerminal(attached);
    });
    return () => {
      isMounted = false;
      attached?.dispose();
    };
  }, [id, session]);
  useEffect(() => {
    if (focusRequest) terminal?.focus();
  }, [terminal, focusRequest]);
  return (
    <section
      className="live-terminal"
      aria-label={`Terminal ${session}`}
      data-live-terminal
      onFocus={onFocus}
    >
      <div ref={screen} />
    </section>
  );
}
