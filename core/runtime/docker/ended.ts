import type { LiveRange } from './docker-range.ts';

/** The guests that are not running, among those whose settings allow that: one may have had one job. */
export async function endedGuests(range: LiveRange): Promise<Set<string>> {
  const ended = range.plan.guests
    .filter(({ container_digest }) => container_digest)
    .map(({ name }) =>
      range
        .guest(name)
        .target()
        .then(
          () => [],
          () => [name],
        ),
    );
  return new Set((await Promise.all(ended)).flat());
}
