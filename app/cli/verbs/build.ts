import { isIPv4 } from 'node:net';
import { type Command, InvalidArgumentError } from '@commander-js/extra-typings';
import type { PrepareOptions } from '../../../core/build/prepare.ts';
import type { BuildResult } from '../../../core/build/types.ts';
import { print, printJson } from '../../output/print.ts';
import { cliLauncher, sweepAtStart } from '../launcher.ts';
import { bootRequest, seconds, withBootOptions } from '../run-options.ts';

function address(text: string): string {
  if (isIPv4(text)) return text;
  throw new InvalidArgumentError('Give an IPv4 address.');
}

async function unchangedBuild(options: PrepareOptions): Promise<BuildResult | undefined> {
  return (await import('../../../core/run/unchanged-build.ts')).unchangedBuild(options);
}

function summary(
  { cached, rebuilt, reused, manifest, verified_at, proof }: BuildResult,
  kept?: string,
): string {
  if (kept)
    return `build verified and kept as ${kept}; nothing was captured\nRemove it with: range-studio down ${kept}`;
  const names = (guests: string[]): string => guests.join(', ') || 'none';
  const outcome = cached
    ? `cached, verified ${verified_at}; pass --reverify to check again`
    : `rebuilt: ${names(rebuilt)}; reused: ${names(reused)}`;
  const proven = proof
    ? `proven    ${proof.results.length} checks passed, ${proof.checked_at}\n`
    : '';
  return `manifest  ${manifest}\n${proven}build OK (${outcome})`;
}

export function register(program: Command): void {
  const command = program
    .command('build')
    .description(
      "run a range's recipes, verify what it declares, capture its guests and run its checks",
    )
    .argument('[path]', 'a range folder or definition file', '.')
    .option('--keep', 'hold the range up afterwards, on success or failure, and capture nothing')
    .option('--reverify', 'boot and verify even if nothing has changed')
    .option('--recipe-budget <seconds>', 'how long one recipe may run (default: 1800)', seconds)
    .option(
      '--build-nameserver <address>',
      "the resolver for the build, in place of this machine's",
      address,
    )
    .option(
      '--settle-probe <host>',
      'a name that must resolve in each guest before its recipes run, or "off"',
    )
    .option('--settle-timeout <seconds>', 'how long to wait for that', seconds);
  withBootOptions(command).action(async (path, options) => {
    const { keep, reverify, buildNameserver, settleProbe } = options;
    const subject = { path, ...bootRequest(options) };
    await sweepAtStart();
    const unchanged = keep || reverify ? undefined : await unchangedBuild(subject);
    const outcome = unchanged
      ? undefined
      : await cliLauncher.start({
          ...subject,
          mode: 'build',
          asAnotherCopy: true,
          reverify,
          buildNameserver,
          keepFailed: keep,
          stopBeforeCapture: keep,
          settleProbe,
          settleSeconds: options.settleTimeout,
          recipeBudgetSeconds: options.recipeBudget,
        });
    const result = (unchanged ?? outcome?.build) as BuildResult;
    const kept = outcome?.run.status === 'kept' ? outcome.run.project : undefined;
    if (options.json) printJson({ ...result, kept: Boolean(kept), project: kept ?? null });
    else print(summary(result, kept));
  });
}
