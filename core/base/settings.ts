import { StudioError } from './errors.ts';

/** Reads `RANGE_STUDIO_<name>`, else `INSPECT_RANGES_<name>`. Empty counts as unset. */
export function setting(name: string): string | undefined {
  return process.env[`RANGE_STUDIO_${name}`] || process.env[`INSPECT_RANGES_${name}`] || undefined;
}

export function positiveSetting(name: string, fallback: number): number {
  const text = setting(name);
  if (text === undefined) return fallback;
  const value = Number(text);
  if (Number.isFinite(value) && value > 0) return value;
  throw new StudioError(
    'invalid-setting',
    `RANGE_STUDIO_${name} is "${text}", which is not a positive number.`,
    `Set it to a number, or unset it to get ${fallback}.`,
  );
}
