/** Calls in both directions between a thread and its parent. */
import type { MessagePort } from 'node:worker_threads';
import { type Failure, StudioError, toFailure } from '../../base/errors.ts';

type Message =
  | { id: number; name: string; args: unknown[] }
  | { id: number; value: unknown }
  | { id: number; failure: Failure };

/** How one call of a module's `compare` ended. */
export type Outcome = { returned: unknown } | { error: string };

export type Handlers = Record<string, (...args: never[]) => unknown>;
export type Call = <Result>(name: string, ...args: unknown[]) => Promise<Result>;

/** Answers the other side with whatever `handlers` gives at that moment, and returns how to call it. */
export function connect(
  port: Pick<MessagePort, 'postMessage'> & {
    on(event: 'message', listener: (message: Message) => void): unknown;
  },
  handlers: () => Handlers,
): Call {
  const waiting = new Map<number, { resolve(value: never): void; reject(error: Error): void }>();
  let lastId = 0;

  async function answer(id: number, name: string, args: unknown[]): Promise<void> {
    try {
      const handler = new Map(Object.entries(handlers())).get(name);
      if (!handler) throw new Error(`${name} cannot be called in this step`);
      port.postMessage({ id, value: await handler(...(args as never[])) });
    } catch (error) {
      port.postMessage({ id, failure: toFailure(error) });
    }
  }

  port.on('message', (message) => {
    if ('name' in message) return void answer(message.id, message.name, message.args);
    const caller = waiting.get(message.id);
    waiting.delete(message.id);
    if ('failure' in message) caller?.reject(StudioError.from(message.failure));
    else caller?.resolve(message.value as never);
  });

  return (name, ...args) =>
    new Promise((resolve, reject) => {
      waiting.set(++lastId, { resolve, reject });
      port.postMessage({ id: lastId, name, args });
    });
}
