import { expect, test } from 'vitest';
import { sampleWith } from '../../../core/definition/testing/samples.ts';
import { analyse } from './analysis.ts';

test('a valid range that is too large to plan says so among its problems', () => {
  const host = { os: { type: 'linux' }, image: 'debian', interfaces: [{ network: 'dmz' }] };
  const range = sampleWith({
    'networks.0.dns': { nameservers: Array(5000).fill('10.0.1.53') },
    hosts: Array.from({ length: 210 }, (_, index) =>
      structuredClone({ name: `web-${index}`, ...host }),
    ),
  });
  const texts = { range, challenges: '', collectors: '', studio: '' };
  const first = analyse(texts, undefined, true);
  for (const { plan, problems } of [first, analyse(texts, first, false)]) {
    expect(plan).toBeUndefined();
    expect(problems.map(({ code }) => code)).toContain('plan-too-large');
  }
});
