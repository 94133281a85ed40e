/** Sealing an eval for a window, which has no working folder. */
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { vaultsFolder } from '../base/state-paths.ts';
import {
  chosenKey,
  type SealChoices,
  type SealRequest,
  sealChoices,
} from '../storage/vault/studio-signing.ts';
import { declaredPasswords } from './declared-passwords.ts';
import { type SealedEval, sealEval } from './seal-eval.ts';

const MAX_NAME = 150;

/** The file is one that is not there yet. */
export async function evalSealChoices(id: string): Promise<SealChoices & { file: string }> {
  // An Inspect log's id is its writer's text.
  const stem = id.replace(/[^\w-]/g, '-').slice(0, MAX_NAME) || 'eval';
  for (let copy = 1; ; copy++) {
    const file = join(vaultsFolder(), `${stem}${copy > 1 ? `-${copy}` : ''}.sealed.tar.gz`);
    if (!existsSync(file)) return { ...(await sealChoices(await declaredPasswords(id))), file };
  }
}

interface EvalSealRequest extends SealRequest {
  location: string;
  /** A bare name goes beside the vaults. */
  output: string;
}

export async function sealInStudio(
  request: EvalSealRequest,
  signal?: AbortSignal,
): Promise<SealedEval & { publicKeyFile: string }> {
  const { location, output, withhold, timestamp } = request;
  const { key, publicKeyFile } = await chosenKey(request);
  const file = resolve(vaultsFolder(), output.replace(/^~(?=[\\/])/, homedir));
  const sealed = await sealEval(location, { withhold, timestamp, output: file, key, signal });
  return { ...sealed, publicKeyFile };
}
