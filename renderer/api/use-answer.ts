import { useEffect, useState } from 'react';
import type { Failure } from '../../core/base/errors.ts';
import { failureOf } from '../../core/base/remote-failure.ts';
import { useConnection } from './client.ts';

interface Answered<Answer> {
  answer?: Answer;
  failure?: Failure;
}

/** Asks again only when the question's JSON changes, and never gives the answer to an earlier one. */
export function useAnswer<Question, Answer>(
  call: (question: Question, options: { signal: AbortSignal }) => Promise<Answer>,
  question: Question | undefined,
): Answered<Answer> {
  const asked: string | undefined = JSON.stringify(question);
  const isConnected = useConnection(({ state }) => state === 'connected');
  const [last, setLast] = useState<Answered<Answer> & { asked?: string }>({});
  // biome-ignore lint/correctness/useExhaustiveDependencies: the client makes a new function at each use.
  useEffect(() => {
    if (asked === undefined || !isConnected) return;
    const asking = new AbortController();
    const { signal } = asking;
    call(JSON.parse(asked), { signal }).then(
      (answer) => signal.aborted || setLast({ asked, answer }),
      (error: unknown) => signal.aborted || setLast({ asked, failure: failureOf(error) }),
    );
    return () => asking.abort();
  }, [asked, isConnected]);
  return last.asked === asked ? last : {};
}
