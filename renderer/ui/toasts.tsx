import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { create } from 'zustand';
import type { Failure } from '../../core/base/errors.ts';
import { failureOf } from '../../core/base/remote-failure.ts';
import { type Tone, ToneIcon } from './Badge.tsx';
import { FailureNotice } from './FailureNotice.tsx';

interface ToastOptions {
  tone?: Tone;
  action?: { label: string; run(): void };
}

type Toast = ToastOptions & { id: number; message: string; failure?: Failure; call?: string };

const MOST_SHOWN = 3;
const SHOWN_FOR_MS = 5000;

const useToasts = create<{ toasts: Toast[] }>(() => ({ toasts: [] }));
let lastId = 0;
/** The API call that each error came from. */
const calls = new WeakMap<object, string>();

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

/** Shows anything thrown, until it is dismissed or its cause is gone: `promise.catch(toastFailure)`. */
export function toastFailure(error: unknown): void {
  const failure = failureOf(error);
  const call = calls.get(Object(error));
  if (failure.code !== 'cancelled') show({ message: failure.message, failure, call });
}

export function noteFailedCall(call: string, error: unknown): void {
  calls.set(Object(error), call);
}

/** A call that works shows that its last failure is over, and that the connection is back. */
export function noteWorkingCall(call: string): void {
  const isOver = (shown: Toast): boolean =>
    shown.call === call || shown.failure?.code === 'connection-lost';
  for (const { id } of useToasts.getState().toasts.filter(isOver)) dismiss(id);
}

/** For when the user has moved on to something else. */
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
