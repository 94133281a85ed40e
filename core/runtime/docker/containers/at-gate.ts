import type { Channel } from '../../channel/channel.ts';
import { exec } from '../../channel/operations.ts';
import { configureScript, drawsScript } from '../../guest-files.ts';
import type { ContainerSetup } from './container-options.ts';
import { tmpfsOf } from './container-options.ts';
import { copyFilesInMemory } from './copied-files.ts';
import type { Program } from './program.ts';

export function foldersInMemory({ container }: ContainerSetup, program: Program): string[] {
  return Object.keys(tmpfsOf(program, container?.settings));
}

/** Gives a guest that waits at its gate what it cannot set up for itself. */
export async function prepareAtGate(
  channel: Channel,
  setup: ContainerSetup,
  program: Program,
): Promise<void> {
  const { plan, container, draws } = setup;
  if (container) await copyFilesInMemory(channel, container, foldersInMemory(setup, program));
  if (!program.isRoot) {
    const script = configureScript(plan, container?.settings);
    await exec(channel, channel.script(script));
  }
  if (draws) {
    const owner = program.isRoot ? undefined : '"$(stat -c %u /proc/1)"';
    const input = Buffer.from(drawsScript(draws, owner));
    await exec(channel, channel.script('eval "$(cat)"'), { input });
  }
}
