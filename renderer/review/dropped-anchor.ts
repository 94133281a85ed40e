import { useEffect, useRef } from 'react';
import { toastFailure } from '../ui/index.ts';
import { useNavigation } from '../window/navigation.ts';

/** Hands over each key or binding that is dropped while the caller is mounted. It may throw. */
export function useDroppedAnchor(take: (text: string, path: string) => void): void {
  const latest = useRef(take);
  latest.current = take;
  useEffect(
    () =>
      useNavigation.subscribe(({ anchor }, before) => {
        try {
          if (anchor && anchor !== before.anchor) latest.current(anchor.text, anchor.path);
        } catch (error) {
          toastFailure(error);
        }
      }),
    [],
  );
}
