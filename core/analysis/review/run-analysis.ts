import { nodePlatform } from '../../storage/platform.ts';
import type { Options } from '../../verify/inputs.ts';
import { startAnalysis } from './run-outcome.ts';

/** The options with which `verify` gives a whole verdict. */
export const withAnalysis: Options = { ...nodePlatform, startAnalysis };
