import { resolve } from 'node:path';
import { type Command, Option } from '@commander-js/extra-typings';
import { StudioError } from '../../../core/base/errors.ts';
import {
  type DevboxStatus,
  type Dialogue,
  devboxDestroy,
  devboxStatus,
  devboxStop,
  devboxUp,
} from '../../../core/run/devbox/devbox.ts';
import { DEFAULTS, partsOf } from '../../../core/run/devbox/devbox-plan.ts';
import { DEFAULT_DEVBOX } from '../../../core/run/devbox/devbox-store.ts';
import { proxyToDevbox } from '../../../core/run/devbox/proxy.ts';
import { print, printJson, progress, table } from '../../output/print.ts';
import { agrees } from '../ask.ts';
import { wholeNumber } from '../run-options.ts';

const nameOption = new Option('--name <name>', 'which devbox, if you have several').default(
  DEFAULT_DEVBOX,
);

function dialogue(verb: 'create' | 'delete', warning: string, yes: boolean | undefined): Dialogue {
  return {
    say: progress,
    async confirm(devbox) {
      progress(
        `This will ${verb}, in the AWS account ${devbox.account} (${devbox.region}) and on this machine:`,
      );
      progress(table(partsOf(devbox).map((part) => ['', ...part])));
      progress(warning);
      if (yes || (await agrees('Go ahead?'))) return;
      const hint = 'Answer yes at a terminal, or pass --yes.';
      throw new StudioError('not-confirmed', `Nothing was ${verb}d.`, hint);
    },
  };
}

function show(status: DevboxStatus, json: boolean | undefined): void {
  const { name, state, instance_id, instance_type, region, ssh_host, remote } = status;
  const rows = [
    ['devbox', `${name}: ${state}`],
    ['instance', `${instance_id ?? 'none'} (${instance_type}) in ${region}`],
    ['stops', `after ${status.idle_minutes} idle minutes; connecting starts it again`],
    ['log in', `ssh ${ssh_host}`],
    ['run there', `range-studio remote use ${remote}`],
  ];
  if (json) printJson(status);
  else print(table(rows));
}

export function register(program: Command): void {
  const devbox = program
    .command('devbox')
    .description('a machine in AWS to run ranges on, which stops when idle');
  devbox
    .command('up')
    .description('create the devbox, after showing what that makes, or start it')
    .addOption(nameOption)
    .option('--instance-type <type>', `its size (default: ${DEFAULTS.instanceType})`)
    .option('--disk <GiB>', `its disk (default: ${DEFAULTS.diskGib})`, wholeNumber(20, 16_384))
    .option(
      '--idle-minutes <minutes>',
      `stop when idle for this long (default: ${DEFAULTS.idleMinutes})`,
      wholeNumber(5, 1440),
    )
    .option('--region <region>', 'in place of the one in your AWS configuration')
    .option('--profile <profile>', 'a profile of your AWS configuration')
    .option('--subnet <id>', "in place of the default VPC's; it must reach the internet")
    .option('--yes', 'do not ask')
    .option('--json', 'print JSON')
    .action(async ({ yes, json, disk, ...request }) => {
      const commandLine = [process.execPath, resolve(process.argv[1] ?? '')];
      const asking = dialogue('create', 'AWS charges for these.', yes);
      show(await devboxUp({ ...request, diskGib: disk }, commandLine, asking), json);
    });
  devbox
    .command('status')
    .description('say whether it is running, without starting it')
    .addOption(nameOption)
    .option('--json', 'print JSON')
    .action(async ({ name, json }) => show(await devboxStatus(name), json));
  devbox
    .command('stop')
    .description('stop it now; its disk is kept')
    .addOption(nameOption)
    .option('--json', 'print JSON')
    .action(async ({ name, json }) => show(await devboxStop(name, progress), json));
  devbox
    .command('destroy')
    .description('delete it, with its disk and all else that `up` made')
    .addOption(nameOption)
    .option('--yes', 'do not ask')
    .option('--json', 'print JSON')
    .action(async ({ name, yes, json }) => {
      const status = await devboxDestroy(
        name,
        dialogue('delete', 'Everything on its disk is lost.', yes),
      );
      if (json) printJson(status);
      else print(`The devbox "${name}" is gone.`);
    });
  devbox
    .command('proxy', { hidden: true })
    .description("ssh's ProxyCommand for a devbox")
    .addOption(nameOption)
    .action(async ({ name }) => {
      process.exitCode = await proxyToDevbox(name, progress);
    });
}
