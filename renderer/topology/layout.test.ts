import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { policyFlows, routeArrows } from './arrows.ts';
import { overlaps } from './geometry.ts';
import { layOut } from './layout.ts';

function pictureOf(segmentCount, attachments) {
  const segments = [...Array(segmentCount).keys()].map((n) => ({
    name: `net-${n}`,
    cidr: `10.0.${n}.0/24`,
    mode: 'isolated',
    serves: [],
  }));
  const guests = attachments.map((numbers, n) => {
    const networks = [...new Set(numbers.map((number) => `net-${number % segmentCount}`))];
    const isRouter = networks.length > 1 && n % 2 === 0;
    return {
      name: `guest-${n}`,
      role: isRouter ? 'router' : 'host',
      isFoothold: n === 1,
      interfaces: networks.map((network) => ({ network })),
      rules: isRouter
        ? [{ from: networks[0], to: networks[1], action: 'allow', services: ['tcp/22'] }]
        : [],
    };
  });
  return { segments, guests };
}

function collisions(boxes) {
  return boxes.flatMap((box, index) =>
    boxes.slice(0, index).filter((other) => overlaps(box, other)),
  );
}

test('nothing overlaps, whatever the range and wherever its nodes were put', async () => {
  const name = fc
    .tuple(fc.constantFrom('net', 'guest'), fc.nat(12))
    .map((parts) => parts.join('-'));
  const positions = fc.dictionary(name, fc.record({ x: fc.nat(600), y: fc.nat(600) }));
  const attachments = fc.array(fc.array(fc.nat(20), { maxLength: 3 }), {
    maxLength: 30,
    size: 'max',
  });
  const property = fc.property(
    fc.integer({ min: 1, max: 12 }),
    attachments,
    positions,
    (count, guests, placed) => {
      const layout = layOut(pictureOf(count, guests), placed);
      const labels = routeArrows(layout, policyFlows(layout, new Set())).flatMap(
        ({ labelBox }) => labelBox ?? [],
      );
      expect(layout.guests.size).toBe(guests.length);
      expect(collisions([...layout.blocks, ...labels])).toEqual([]);
      expect(collisions([...layout.guests.values()])).toEqual([]);
      for (const { x, y, width, height, members } of layout.segments.values()) {
        for (const member of members) {
          expect(member.x > x && member.x + member.width < x + width).toBe(true);
          expect(member.y > y && member.y + member.height < y + height).toBe(true);
        }
      }
    },
  );
  await fc.assert(property, { seed: 2, numRuns: 60 });
});

test('an attack reads downwards from the foothold, and a placed node stays put', () => {
  const picture = pictureOf(3, [[0, 1], [2], [1, 2]]);
  const order = layOut(picture)
    .blocks.sort((a, b) => a.y - b.y)
    .map(({ name }) => name);
  expect(order).toEqual(['net-2', 'guest-2', 'net-1', 'guest-0', 'net-0']);
  expect(layOut(picture, { 'net-1': { x: 5, y: 7 } }).segments.get('net-1')).toMatchObject({
    x: 5,
    y: 7,
  });
});
