import { withAnalysis } from '../../analysis/review/run-analysis.ts';
import type { Source } from '../../format/source.ts';
import type { Anchors } from '../inputs.ts';
import { verify } from '../verify.ts';

/** In this thread, with any given digests taken to come from outside. */
export const checkRecord = (source: Source, anchors: Anchors = {}, options = {}) =>
  verify(
    source,
    { digestOrigin: 'outside', ...anchors },
    { ...withAnalysis, format: 'record', ...options },
  );

export const checkVault = (source: Source, format: 'journal' | 'vault', anchors: Anchors = {}) =>
  verify(source, { digestOrigin: 'outside', ...anchors }, { ...withAnalysis, format });
