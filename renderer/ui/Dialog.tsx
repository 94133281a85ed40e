import { Dialog as Radix } from 'radix-ui';
import { type ReactNode, useMemo } from 'react';
import { create } from 'zustand';
import type { Failure } from '../../core/base/errors.ts';
import { Button } from './Button.tsx';

interface DialogProps {
  title: string;
  description?: ReactNode;
  onClose(): void;
  /** Stays in view above the buttons, however long the rest is. */
  notice?: ReactNode;
  /** The buttons, the main one last. */
  footer?: ReactNode;
  /** Puts Cancel before them. */
  hasCancel?: boolean;
  width?: number;
  children?: ReactNode;
}

export function Dialog(props: DialogProps): ReactNode {
  const { title, description, onClose, notice, footer, hasCancel, width = 460, children } = props;
  const opener = useMemo(() => document.activeElement, []);
  // Radix gives the focus back only to a trigger of its own.
  const giveFocusBack = (): void => {
    if (document.activeElement === document.body && opener instanceof HTMLElement) opener.focus();
  };
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        {/* The second half of a double click that opened it must not close it. */}
        <Radix.Overlay
          className="scrim"
          onMouseDown={({ detail, button }) => detail === 1 && button === 0 && onClose()}
        />
        <Radix.Content
          className="dialog"
          style={{ width }}
          onCloseAutoFocus={giveFocusBack}
          onPointerDownOutside={(event) => event.preventDefault()}
          {...(description ? {} : { 'aria-describedby': undefined })}
        >
          <Radix.Title className="dialog-title">{title}</Radix.Title>
          {description && (
            <Radix.Description asChild>
              <div className="muted">{description}</div>
            </Radix.Description>
          )}
          {children}
          {footer && (
            <div className="dialog-end">
              {notice}
              <div className="dialog-footer">
                {hasCancel && <Button onClick={onClose}>Cancel</Button>}
                {footer}
              </div>
            </div>
          )}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

interface Question {
  title: string;
  message: ReactNode;
  /** Names the action: "Delete", never "OK". */
  confirmLabel: string;
  danger?: boolean;
}

const useQuestion = create<{ asked?: Question & { answer(yes: boolean): void } }>(() => ({}));

export function confirm(question: Question): Promise<boolean> {
  useQuestion.getState().asked?.answer(false);
  return new Promise((resolve) => {
    const answer = (yes: boolean): void => {
      useQuestion.setState({ asked: undefined });
      resolve(yes);
    };
    useQuestion.setState({ asked: { ...question, answer } });
  });
}

/** Asks after a `folder-not-trusted` failure. */
export function confirmTrust({ message, hint }: Failure): Promise<boolean> {
  return confirm({
    title: 'Trust this folder?',
    message: `${message} ${hint}`,
    confirmLabel: 'Trust and continue',
  });
}

export function ConfirmHost(): ReactNode {
  const { asked } = useQuestion();
  if (!asked) return null;
  const footer = (
    <Button variant={asked.danger ? 'danger' : 'primary'} onClick={() => asked.answer(true)}>
      {asked.confirmLabel}
    </Button>
  );
  return (
    <Dialog
      title={asked.title}
      description={asked.message}
      onClose={() => asked.answer(false)}
      hasCancel
      footer={footer}
    />
  );
}
