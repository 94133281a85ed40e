import { useEffect, useRef, useState } from 'react';
import type { Answer } from '../../core/analysis/replay/open-recording.ts';
import type { Query, QueryName } from '../../core/analysis/replay/queries.ts';
import type { Failure } from '../../core/base/errors.ts';
import { failureOf } from '../../core/base/remote-failure.ts';
import { api } from '../api/client.ts';
import { type ReplayStore, useReplay, useReplayStore } from './replay-state.ts';

export function ask<Name extends QueryName>(
  store: ReplayStore,
  name: Name,
  query: Query<Name>,
): Promise<Answer<Name>> {
  return api.replay.ask({ id: store.getState().recording.id, name, query }) as Promise<
    Answer<Name>
  >;
}

export interface Asked<Name extends QueryName> {
  /** The latest answer, which stays until the next comes, and the query that it answers. */
  answer?: Answer<Name>;
  query?: Query<Name>;
  failure?: Failure;
  busy: boolean;
}

/** Has one question out at a time, and then asks only the newest: scrubbing never builds a queue. */
export function useAnswer<Name extends QueryName>(
  name: Name,
  query: Query<Name> | undefined,
): Asked<Name> {
  const store = useReplayStore();
  const revision = useReplay(({ recording }) => `${recording.id} ${recording.revision}`);
  const key = query && `${revision} ${JSON.stringify(query)}`;
  const [settled, setSettled] = useState<Omit<Asked<Name>, 'busy'> & { key?: string }>({});
  const isAsking = useRef(false);
  useEffect(() => {
    if (!query || isAsking.current || settled.key === key) return;
    isAsking.current = true;
    const settle = (outcome: Pick<Asked<Name>, 'answer' | 'failure'>): void => {
      isAsking.current = false;
      setSettled({ key, query, ...outcome });
    };
    ask(store, name, query).then(
      (answer) => settle({ answer }),
      (error) => settle({ failure: failureOf(error) }),
    );
  });
  return query ? { ...settled, busy: settled.key !== key } : { busy: false };
}
