import type { Chain } from '../../core/format/build/manifest.ts';

export const CHAIN_PURPOSES: Record<Chain, string> = {
  reference: 'The solution scores 1',
  insufficient: 'An attempt that stops short scores 0',
  forged: 'Made-up values score 0',
};
