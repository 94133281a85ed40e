import { stripVTControlCharacters } from 'node:util';
import type { Command } from '@commander-js/extra-typings';
import { messageOf, StudioError } from '../../../core/base/errors.ts';
import { CHAIN_BUDGET_SECONDS } from '../../../core/challenge/proof/chain-contract.ts';
import { readScript } from '../../../core/challenge/script.ts';
import type { RunEvent } from '../../../core/format/run/events.ts';
import type { ScoreResult } from '../../../core/format/streams/challenge.ts';
import { type ObservedSample, observed } from '../../../core/run/samples/observed.ts';
import { startPlayer } from '../../../core/run/samples/player.ts';
import {
  counts,
  MAX_SAMPLES,
  playAndFinish,
  playScriptSample,
  runSamples,
  type Sample,
  type SampleSummary,
  usualConcurrency,
} from '../../../core/run/samples/samples.ts';
import { print, printable, printJson, progress, table } from '../../output/print.ts';
import { cancellable, showProgress } from '../../output/run-progress.ts';
import { inProcessLauncher } from '../../runs/attach.ts';
import { sweepAtStart } from '../launcher.ts';
import { playInTerminal } from '../play-console.ts';
import {
  bootRequest,
  challengeOption,
  feedbackOption,
  timeLimitOption,
  wholeNumber,
  withBootOptions,
} from '../run-options.ts';
import { scoreText, verifyCommand } from '../score-text.ts';

const count = wholeNumber(1, MAX_SAMPLES);

function warnUnverified(error: unknown): void {
  progress(printable(`warning: The record could not be verified. ${messageOf(error)}`));
}

function showPlay(event: RunEvent): void {
  showProgress(event);
  if (event.type !== 'log' || event.source !== 'player' || event.isCommand) return;
  const lines = stripVTControlCharacters(event.text).split(/\r?\n/).filter(Boolean);
  for (const line of lines) progress(printable(`${'script'.padEnd(16)}${line}`));
}

function remarks(sample: Sample): string[] {
  const endedBy = 'ended_by' in sample ? sample.ended_by : null;
  return [
    sample.failure && `${sample.failure.code}: ${sample.failure.message}`,
    endedBy === 'time-limit' && 'The time limit ended it.',
    endedBy === 'stopped' && 'It was stopped.',
    sample.script?.rc && `The script exited with status ${sample.script.rc}.`,
  ].flatMap((remark) => (remark ? printable(remark) : []));
}

function sampleRow(sample: ObservedSample, index: number): string[] {
  const notes = [...remarks(sample), counts(sample) ? '' : 'Left out.'].join(' ');
  const { score, validity, binding } = sample;
  return [
    `sample ${index + 1}`,
    score?.toFixed(2) ?? '-',
    validity ?? 'unscored',
    `coverage ${sample.coverage ?? '-'}`,
    `containment ${sample.containment ?? '-'}`,
    binding?.location ?? '-',
    notes,
  ];
}

function batchText({ samples, score, counted }: SampleSummary): string {
  return `${table(samples.map(sampleRow))}\nmean ${score?.toFixed(2) ?? 'none'}, over ${counted} of ${samples.length} samples`;
}

function sampleText(sample: ObservedSample): string {
  const sealed =
    sample.binding &&
    `The record is sealed. Keep these digests apart from it:\n${verifyCommand(sample.binding)}`;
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
    .option('--samples <number>', 'play the script this many times, each in a fresh range', count)
    .option(
      '--concurrency <number>',
      'how many samples run at once (default: what the machine suits)',
      count,
    )
    .addOption(timeLimitOption)
    .addOption(feedbackOption)
    .option('--no-build', 'refuse a range that is not built, where it would be built first')
    .option('--project <name>', 'a name for the run')
    .option('--seed <text>', 'repeat the draws of an earlier run; secrets are always new');
  withBootOptions(command).action(async (path, options): Promise<void> => {
    const { samples, challenge, feedback, seed, project } = options;
    if (options.script === undefined && (samples || options.user))
      command.error('error: --samples and --user need --script');
    const script = options.script === undefined ? undefined : await readScript(options.script);
    const request = {
      path,
      challenge: challenge ?? (true as const),
      feedback,
      seed,
      ...bootRequest(options),
      buildIfNeeded: options.build,
      timeLimitSeconds:
        options.timeLimit ?? (script === undefined ? undefined : CHAIN_BUDGET_SECONDS),
      timesFromFirstCommand: script !== undefined,
    };
    const concurrency = options.concurrency ?? usualConcurrency();
    await sweepAtStart();
    const summary = await cancellable(async (signal) => {
      const played = await runSamples({
        samples: samples ?? 1,
        concurrency,
        signal,
        start: (index) =>
          startPlayer(
            inProcessLauncher,
            { ...request, project: project && samples ? `${project}-${index + 1}` : project },
            { signal, onEvent: !samples ? showPlay : index === 0 ? showProgress : undefined },
          ),
        play: (player) =>
          (script === undefined
            ? playAndFinish(player, playInTerminal)
            : playScriptSample(player, script, options.user)
          ).then((sample) => observed(sample, warnUnverified)),
        onSample: (sample, index) => samples && progress(table([sampleRow(sample, index)])),
      });
      if (signal.aborted || played.samples.some(({ failure }) => failure)) process.exitCode = 1;
      // One that never came up has no record.
      const unplayed = { coverage: null, containment: null, verdict: null };
      return { ...played, samples: played.samples.map((one) => ({ ...unplayed, ...one })) };
    });
    if (samples) return options.json ? printJson(summary) : print(batchText(summary));
    const sample = summary.samples[0] as Sample;
    if (sample.failure && sample.score === null) throw StudioError.from(sample.failure);
    return options.json ? printJson(sample) : print(sampleText(sample));
  });
}
