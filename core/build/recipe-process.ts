import { join } from 'node:path';
import { findProgram } from '../base/processes.ts';
import type { Channel } from '../runtime/channel/channel.ts';
import { type GroupOutcome, runGroup } from './process-group.ts';
import type { Recipe } from './recipe-bundle.ts';
import { openToolBridge } from './tool-bridge.ts';

/** One run of a recipe's entrypoint. */
export interface RecipeProcess {
  recipe: Recipe;
  /** What its IR_EXEC and IR_PUSH reach. */
  guest: Channel;
  env: Record<string, string | undefined>;
  budgetMs: number;
  signal: AbortSignal;
  onOutput(bytes: Buffer): void;
}

/** Undefined where recipes need a container. Git's `sh.exe` is no use: Windows reads no `#!` line. */
export function recipeShell(): string | undefined {
  return process.platform === 'win32' ? undefined : findProgram('sh');
}

export async function runOnThisMachine(spec: RecipeProcess, folder: string): Promise<GroupOutcome> {
  const { recipe, env, guest, ...rest } = spec;
  const bridge = await openToolBridge(guest, folder);
  try {
    return await runGroup({
      ...rest,
      program: join(recipe.folder, recipe.entrypoint),
      cwd: recipe.folder,
      // Python's cache files would change the bundle's digest.
      env: { ...process.env, PYTHONDONTWRITEBYTECODE: '1', ...env, ...bridge.tools },
      marker: bridge.tools.IR_EXEC,
    });
  } finally {
    await bridge.close();
  }
}
