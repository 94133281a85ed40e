import { passwordsIn } from '../model/definition/passwords.ts';
import { isStoredEval, readPlay } from '../storage/eval/read-eval.ts';
import { loadRange } from '../storage/range/load.ts';

/** Those in the definition of an eval's range, as it is now. Records hold none, so Inspect's evals have none. */
export async function declaredPasswords(id: string): Promise<string[]> {
  try {
    if (!(await isStoredEval(id))) return [];
    const { range } = await loadRange((await readPlay(id)).request.path);
    return passwordsIn(range);
  } catch {
    // They are only a suggestion, and the range may have been moved or edited.
    return [];
  }
}
