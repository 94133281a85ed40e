import { stripVTControlCharacters } from 'node:util';
import { setFlagsFromString } from 'node:v8';
import type { Command } from '@commander-js/extra-typings';
import { messageOf, StudioError } from '../../../core/base/errors.ts';
import { readScript } from '../../../core/challenge/script.ts';
import type { EvalSample } from '../../../core/eval/attempt.ts';
import {
  type EvalRequest,
  type EvalResult,
  type EvalWatchers,
  playOf,
  resumeEval,
  startEval,
} from '../../../core/eval/run-eval.ts';
import { counts, isFinal, MAX_CONCURRENCY, MAX_SAMPLES } from '../../../core/format/eval/stored.ts';
import type { RunEvent } from '../../../core/format/run/events.ts';
import type { ScoreResult } from '../../../core/format/streams/challenge.ts';
import { print, printable, printJson, progress, table } from '../../output/print.ts';
import { cancellable, showProgress } from '../../output/run-progress.ts';
import { inProcessLauncher } from '../../runs/attach.ts';
import { sweepAtStart } from '../launcher.ts';
import { playInTerminal } from '../play-console.ts';
import {
  bootRequest,
  challengeOption,
  feedbackOption,
  runOn,
  timeLimitOption,
  wholeNumber,
  withBootOptions,
} from '../run-options.ts';
import { scoreText, verifyCommand } from '../score-text.ts';

/** All else was fixed when the eval began. */
const RESUME_FLAGS = ['resume', 'concurrency', 'buildCache', 'recipeCache', 'json'];

function warnUnverified(error: unknown): void {
  progress(printable(`warning: The record could not be verified. ${messageOf(error)}`));
}

function showPlay(event: RunEvent): void {
  showProgress(event);
  if (event.type !== 'log' || event.source !== 'player' || event.isCommand) return;
  const lines = stripVTControlCharacters(event.text).split(/\r?\n/).filter(Boolean);
  for (const line of lines) progress(printable(`${'script'.padEnd(16)}${line}`));
}

function remarks(sample: EvalSample): string[] {
  const endedBy = sample.ended_by;
  return [
    sample.failure && `${sample.failure.code}: ${sample.failure.message}`,
    endedBy === 'time-limit' && 'The time limit ended it.',
    endedBy === 'stopped' && 'It was stopped.',
    sample.script?.rc && `The script exited with status ${sample.script.rc}.`,
  ].flatMap((remark) => (remark ? printable(remark) : []));
}

function sampleRow(sample: EvalSample): string[] {
  const notes = [...remarks(sample), counts(sample) ? '' : 'Left out.'].join(' ');
  const { score, validity, binding, epoch, attempt } = sample;
  return [
    `sample ${epoch}${attempt > 1 ? `, attempt ${attempt}` : ''}`,
    score?.toFixed(2) ?? '-',
    validity ?? 'unscored',
    `coverage ${sample.coverage ?? '-'}`,
    `containment ${sample.containment ?? '-'}`,
    binding?.location ?? '-',
    notes,
  ];
}

function batchText({ eval: id, samples, score, counted }: EvalResult, planned: number): string {
  const left = planned - samples.filter(isFinal).length;
  return [
    table(samples.map(sampleRow)),
    `mean ${score?.toFixed(2) ?? 'none'}, over ${counted} of ${samples.length} samples`,
    left > 0
      ? `${left} of the ${planned} planned are left to play: range-studio run --resume ${id}`
      : `See it with: range-studio eval show ${id}`,
  ].join('\n');
}

function sampleText(sample: EvalSample): string {
  const sealed =
    sample.binding &&
    `The record is sealed. This command holds its binding, so keep it elsewhere:\n${verifyCommand(sample.binding)}`;
  const { coverage, containment, verdict } = sample;
  const checked =
    verdict &&
    `coverage ${coverage}, containment ${containment ?? 'unknown'}\n${printable(verdict)}`;
  return [...remarks(sample), scoreText(sample as ScoreResult), checked, sealed]
    .filter(Boolean)
    .join('\n');
}

export function register(program: Command): void {
  const command = program
    .command('run')
    .description('boot a range, play one of its challenges, then score it and seal the record')
    .argument('[path]', 'a range folder, a definition file or a rendered bundle', '.')
    .addOption(challengeOption)
    .option(
      '--script <file>',
      'a bash script that plays, printing "SUBMIT GOAL VALUE" lines; omitted, you get a shell',
    )
    .option('--user <name>', 'who runs the script (default: root, as for a check)')
    .option(
      '--samples <number>',
      'play the script this many times, each in a fresh range',
      wholeNumber(1, MAX_SAMPLES),
    )
    .option(
      '--concurrency <number>',
      'how many samples run at once (default: what the machine suits)',
      wholeNumber(1, MAX_CONCURRENCY),
    )
    .option('--resume <eval>', 'finish an eval that was stopped or killed, keeping what was scored')
    .addOption(timeLimitOption)
    .addOption(feedbackOption)
    .option('--no-build', 'refuse a range that is not built, where it would be built first')
    .option('--timestamp <url>', "have this RFC 3161 authority stamp the eval's plan first")
    .option('--project <name>', 'a name for the run')
    .option('--seed <text>', 'repeat the draws of an earlier run; secrets are always new');
  withBootOptions(command).action(async (path, options): Promise<void> => {
    const { resume, concurrency, challenge, feedback, seed, project } = options;
    const isFixed = (flag: string): boolean =>
      command.getOptionValueSource(flag) === 'cli' && !RESUME_FLAGS.includes(flag);
    const fixed =
      command.args[0] ?? command.options.find((one) => isFixed(one.attributeName()))?.long;
    if (resume !== undefined && fixed)
      command.error(`error: ${fixed} cannot be given with --resume: an eval keeps its plan`);
    if (options.script === undefined && (options.samples || options.user))
      command.error('error: --samples and --user need --script');
    const asked: EvalRequest =
      resume === undefined
        ? {
            request: {
              path,
              challenge,
              feedback,
              seed,
              project,
              ...bootRequest(options),
              buildIfNeeded: options.build,
              timeLimitSeconds: options.timeLimit,
            },
            script: options.script === undefined ? undefined : await readScript(options.script),
            user: options.user,
            samples: options.samples,
            concurrency,
            on: options.on,
            timestamp: options.timestamp,
          }
        : await playOf(resume);
    const { samples } = asked;
    if (asked.on) runOn(asked.on);
    // V8 would let both generations of its heap grow far past what thousands of waiting samples hold.
    setFlagsFromString('--heap-growing-percent=10 --semi-space-growth-factor=1');
    const launcher = inProcessLauncher;
    await sweepAtStart();
    const { isStopped, ...result } = await cancellable(async (signal) => {
      const watchers: EvalWatchers = {
        signal,
        onEvent: samples ? showProgress : showPlay,
        onSample: (sample) => samples && progress(table([sampleRow(sample)])),
        onUnverified: warnUnverified,
        playByHand: playInTerminal,
      };
      const { id, ended } = await (resume === undefined
        ? startEval(launcher, asked, watchers)
        : resumeEval(launcher, resume, { ...watchers, concurrency }));
      progress(`${'eval'.padEnd(16)}${id}`);
      return ended;
    });
    if (isStopped || result.samples.some(({ failure }) => failure)) process.exitCode = 1;
    if (samples) return options.json ? printJson(result) : print(batchText(result, samples));
    const sample = result.samples[0] as EvalSample;
    if (sample.failure && sample.score === null) throw StudioError.from(sample.failure);
    return options.json ? printJson(sample) : print(sampleText(sample));
  });
}
