import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { create } from 'zustand';
import type { Failure } from '../../core/errors.ts';
import { failureOf } from '../../core/remote-failure.ts';
import { type Tone, ToneIcon } from './Badge.tsx';
import { FailureNotice } from './FailureNotice.tsx';

interface ToastOptions {
  tone?: Tone;
  action?: { label: string; run(): void };
}

type Toast = ToastOptions & { id: number; message: string; failure?: Failure };

const MOST_SHOWN = 3;
const SHOWN_FOR_MS = 5000;

const useToasts = create<{ toasts: Toast[] }>(() => ({ toasts: [] }));
let lastId = 0;

function dismiss(id: number): void {
  useToasts.setState(({ toasts }) => ({ toasts: toasts.filter((shown) => shown.id !== id) }));
}

function show(content: Omit<Toast, 'id'>): number {
  const id = ++lastId;
  useToasts.setState(({ toasts }) => {
    const others = toasts.filter((shown) => shown.message !== content.message);
    return { toasts: [...others, { ...content, id }].slice(-MOST_SHOWN) };
  });
  return id;
}

export function toast(message: string, options: ToastOptions = {}): void {
  const id = show({ message, ...options });
  setTimeout(() => dismiss(id), SHOWN_FOR_MS);
}

/** Shows anything thrown, until it is dismissed: `promise.catch(toastFailure)`. */
export function toastFailure(error: unknown): void {
  const failure = failureOf(error);
  if (failure.code !== 'cancelled') show({ message: failure.message, failure });
}

export function dismissFailures(): void {
  useToasts.setState(({ toasts }) => ({ toasts: toasts.filter((shown) => !shown.failure) }));
}

export function ToastHost(): ReactNode {
  const { toasts } = useToasts();
  return (
    <div className="toasts" aria-live="polite">
      {toasts.map(({ id, message, failure, tone = 'ok', action }) => (
        <div key={id} className="toast">
          {failure ? (
            <FailureNotice failure={failure} />
          ) : (
            <p className="toast-message">
              <ToneIcon tone={tone} />
              {message}
            </p>
          )}
          {action && (
            <button
              type="button"
              className="link"
              onClick={() => {
                dismiss(id);
                action.run();
              }}
            >
              {action.label}
            </button>
          )}
          <button
            type="button"
            className="icon-button"
            aria-label="Dismiss"
            onClick={() => dismiss(id)}
          >
            <X size={14} aria-hidden />
          </button>
        </div>
      ))}
    </div>
  );
}
