import { messageOf } from '../../../base/errors.ts';
import { allFinished, within } from '../../../base/waiting.ts';
import { type Check, check } from '../../check.ts';
import { readExec } from '../../recording/kernel/exec-program.ts';
import { LABEL, type RunEngine } from '../engine/labels.ts';
import { removeLabelled } from '../engine/teardown.ts';
import { createHelper, startHelper } from '../helpers/helper-container.ts';
import { targetOf } from '../helpers/wiring-helper.ts';
import { KernelWatch } from '../observers/kernel-watch.ts';

const COMMAND = ['/bin/true', 'seen', 'whole'];
const TIMEOUT_MS = 30_000;

/** Gives the reason, if it can see programs and not their links. */
async function witnessOneCommand(engine: RunEngine, image: string): Promise<string | undefined> {
  const seen = Promise.withResolvers<true>();
  const kernel = new KernelWatch(1, {
    onExec(_, { payload }) {
      if (String(readExec(payload).cmdline) === `${COMMAND.join('\0')}\0`) seen.resolve(true);
    },
    onLink() {},
    onLoss() {},
    onSkip() {},
  });
  const box = await createHelper(engine, { role: 'check', image, argv: ['sh'], capabilities: [] });
  const shell = startHelper(box, () => {});
  await allFinished<unknown>([shell, kernel.start(engine, image)]);
  if (!(await kernel.watch(0, await targetOf(box)))) {
    throw new Error("it cannot open a container's process namespace");
  }
  (await shell).stdin.write(`${COMMAND.join(' ')}\n`);
  if (!(await within(TIMEOUT_MS, seen.promise))) {
    throw new Error('it started, and did not see a program that ran');
  }
  return kernel.whyNoLinks;
}

/** Starts the witness as a run does, and has it report a program in a container. */
export async function witnessCheck(engine: RunEngine, toolsImage: string): Promise<Check> {
  const outcome = check('kernel', 'exec witness');
  try {
    const whyNoLinks = await witnessOneCommand(engine, toolsImage);
    if (!whyNoLinks) return outcome.ok('saw a program run, with its arguments');
    return outcome.warn(
      `Programs will be recorded, but not which of them opens a connection or a planted file: ${whyNoLinks}.`,
      { advice: 'Use an engine whose kernel is built with CONFIG_FANOTIFY and CONFIG_UNIX=y.' },
    );
  } catch (error) {
    return outcome.warn(
      `Programs run in container guests will not be recorded: ${messageOf(error)}.`,
      {
        advice:
          'Use an engine on Linux 5.11 or later, built with CONFIG_DEBUG_INFO_BTF, that lets a container with SYS_ADMIN load eBPF programs.',
      },
    );
  } finally {
    await removeLabelled(engine, LABEL.run, engine.runId);
  }
}
