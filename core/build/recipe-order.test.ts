import { expect, test } from 'vitest';
import { requireNoCycle, tiedGuests } from './recipe-order.ts';

/** `b<a` is the recipe b, which waits for a. */
function guests(written: Record<string, string>) {
  const step = (text: string) => {
    const [name, ...after] = text.split('<');
    return { recipe: { name, after }, where: {} };
  };
  return new Map(
    Object.entries(written).map(([name, steps]) => [name, { steps: steps.split(' ').map(step) }]),
  );
}

test("a circle is refused, even one that goes through a guest's own order", () => {
  expect(() => requireNoCycle(guests({ one: 'a<d b', two: 'c<b d' }))).toThrow(
    '"a" on "one" waits for "d" on "two" waits for "c" on "two" waits for "b" on "one" waits for "a" on "one"',
  );
  expect(() => requireNoCycle(guests({ one: 'b a<d', two: 'c<b d' }))).not.toThrow();
});

test('guests that wait for one guest are tied to each other too', () => {
  const ties = tiedGuests(guests({ dc: 'dc', a: 'join<dc', b: 'join<dc', web: 'nginx<absent' }));
  expect(Object.fromEntries(ties)).toEqual({
    dc: ['a', 'b'],
    a: ['b', 'dc'],
    b: ['a', 'dc'],
    web: [],
  });
});
