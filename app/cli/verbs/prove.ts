import type { Command } from '@commander-js/extra-typings';
import { print, printable, printJson, table } from '../../output/print.ts';
import { cliLauncher, sweepAtStart } from '../launcher.ts';
import { bootRequest, withBootOptions } from '../run-options.ts';

export function register(program: Command): void {
  const command = program
    .command('prove')
    .description("run a built range's checks again; a pass is saved, and a failure changes nothing")
    .argument('[path]', 'a range folder or definition file', '.')
    .option('--keep', 'hold the range up afterwards, on success or failure');
  withBootOptions(command).action(async (path, { keep, ...options }) => {
    await sweepAtStart();
    const { run, build } = await cliLauncher.start({
      path,
      mode: 'build',
      proveOnly: true,
      asAnotherCopy: true,
      ...bootRequest(options),
      keepFailed: keep,
      keepProofBoot: keep,
    });
    const project = run.status === 'kept' ? run.project : null;
    if (options.json)
      return printJson({
        manifest: build?.manifest,
        proof: build?.proof,
        kept: Boolean(project),
        project,
      });
    const results = build?.proof?.results ?? [];
    print(
      printable(
        table(
          results.map(({ challenge, check, detail }) => [
            '✓',
            challenge ?? 'containment',
            check,
            detail,
          ]),
        ),
      ),
    );
    print(`manifest  ${build?.manifest}\nproven`);
    if (project) print(`The range was kept. Remove it with: range-studio down ${project}`);
  });
}
