import {
  type Command,
  InvalidArgumentError,
  Option,
  type OptionValues,
} from '@commander-js/extra-typings';
import type { GuestKind } from '../../core/model/plan/types.ts';
import type { RunRequest } from '../../core/run/launch/launcher.ts';

const MAX_SECONDS = 24 * 3600;

export function seconds(text: string): number {
  const value = Number(text);
  if (value > 0 && value <= MAX_SECONDS) return value;
  throw new InvalidArgumentError(`Give a number of seconds above 0 and at most ${MAX_SECONDS}.`);
}

export function dayCount(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a number of days, such as 30.');
}

function addAlias(text: string, aliases: Record<string, string> = {}): Record<string, string> {
  const [, name, other] = /^([^=]+)=(.+)$/.exec(text) ?? [];
  if (name && other) return { ...aliases, [name]: other };
  throw new InvalidArgumentError("Write NAME=OTHER, such as ubuntu-noble=debian or '*=debian'.");
}

export const imageOption = new Option(
  '--image <name=other>',
  'use another image in place of one (* for all); repeatable',
).argParser(addAlias);
export const runtimeOption = new Option('--runtime <kind>', 'how guests run').choices([
  'container',
  'vm',
] as const);
export const cidBaseOption = new Option(
  '--cid-base <number>',
  "the first guest's control id",
).argParser(Number);
export const cpuModelOption = new Option(
  '--cpu-model <model>',
  'accepted, and has no effect: a VM takes RANGE_STUDIO_CPU_MODEL when it boots',
);
export const uplinkOption = new Option(
  '--uplink-network <name>',
  'the Docker network by which egress leaves, or "none"',
);
export const readinessOption = new Option(
  '--readiness-timeout <seconds>',
  'how long a guest may take to boot (default: 300)',
).argParser(seconds);

// Through the environment, so that the run's owner and every later lookup agree with the flag.
function intoSetting(name: string): (value: string) => string {
  return (value) => {
    process.env[`RANGE_STUDIO_${name}`] = value;
    return value;
  };
}

export const buildCacheOption = new Option(
  '--build-cache <folder>',
  'where build manifests are kept',
).argParser(intoSetting('BUILD_CACHE'));
export const recipeCacheOption = new Option(
  '--recipe-cache <folder>',
  'a folder of shared recipes',
).argParser(intoSetting('RECIPE_CACHE'));

export const runOn = intoSetting('REMOTE');
export const onOption = new Option(
  '--on <remote>',
  'a name from `range-studio remote list`, in place of the chosen one',
).argParser(runOn);

interface BootFlags {
  on?: string;
  uplinkNetwork?: string;
  readinessTimeout?: number;
  image?: Record<string, string>;
  runtime?: GuestKind;
  cidBase?: number;
  json?: true;
}

/** Adds the options of every verb that boots a range, `--json` last. */
export function withBootOptions<Args extends unknown[], Flags extends OptionValues>(
  command: Command<Args, Flags>,
): Command<Args, Flags & BootFlags> {
  const options = [
    ...[onOption, uplinkOption, readinessOption, imageOption, runtimeOption],
    ...[cidBaseOption, buildCacheOption, recipeCacheOption, new Option('--json', 'print JSON')],
  ];
  for (const option of options) command.addOption(option as Option);
  return command as Command<Args, Flags & BootFlags>;
}

export function bootRequest(
  flags: BootFlags,
): Pick<RunRequest, 'images' | 'runtime' | 'cidBase' | 'uplinkNetwork' | 'readinessSeconds'> {
  const { image, runtime, cidBase, uplinkNetwork, readinessTimeout } = flags;
  return { images: image, runtime, cidBase, uplinkNetwork, readinessSeconds: readinessTimeout };
}

export const challengeOption = new Option('--challenge <id>', 'the challenge to plant and score');
export const timeLimitOption = new Option(
  '--time-limit <seconds>',
  'score and stop this long after the range is ready',
).argParser(seconds);
export const feedbackOption = new Option('--no-feedback', 'only acknowledge submissions');

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}
