import type { ReactNode } from 'react';
import type { Failure } from '../../core/base/errors.ts';
import { ToneIcon } from './Badge.tsx';

/** Shows the `quoted` parts of a message as code. Everything stays text. */
export function WithCode({ text }: { text: string }): ReactNode {
  return text.split(/`([^`\n]+)`/).map((part, index) =>
    // biome-ignore lint/suspicious/noArrayIndexKey: the parts never move.
    index % 2 === 1 ? <code key={index}>{part}</code> : part,
  );
}

interface FailureNoticeProps {
  failure: Failure;
  actions?: ReactNode;
  children?: ReactNode;
}

/** What happened, how to fix it, and the code. `failureOf(error)` makes a Failure of anything. */
export function FailureNotice({ failure, actions, children }: FailureNoticeProps): ReactNode {
  return (
    <div className="failure" role="alert" data-code={failure.code}>
      <ToneIcon tone="danger" size={16} />
      <div className="failure-body">
        <p className="failure-message">
          <WithCode text={failure.message} /> <code className="failure-code">{failure.code}</code>
        </p>
        <p className="muted">
          <WithCode text={failure.hint} />
        </p>
        {children}
        {actions && <div className="actions">{actions}</div>}
      </div>
    </div>
  );
}
