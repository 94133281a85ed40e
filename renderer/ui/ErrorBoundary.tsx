import { Component, type ReactNode } from 'react';
import { messageOf } from '../../core/base/errors.ts';
import { Button, FailureNotice } from './index.ts';

/** Keeps a fault in one view from blanking the window. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { message?: string }> {
  override state: { message?: string } = {};

  static getDerivedStateFromError(error: unknown): { message: string } {
    return { message: messageOf(error) };
  }

  override render(): ReactNode {
    const { message } = this.state;
    if (message === undefined) return this.props.children;
    const hint = 'This is a fault in Range Studio. Running ranges and their records are unharmed.';
    return (
      <div className="empty-state">
        <FailureNotice
          failure={{ code: 'view-failed', message: `This view stopped: ${message}`, hint }}
          actions={
            <>
              <Button onClick={() => this.setState({ message: undefined })}>Try again</Button>
              <Button onClick={() => location.reload()}>Reload the window</Button>
            </>
          }
        />
      </div>
    );
  }
}
