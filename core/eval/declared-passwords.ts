import { isStoredEval, readPlay } from '../storage/eval/read-eval.ts';
import { loadRange } from '../storage/range/load.ts';

function passwordsIn(value: unknown, key = ''): string[] {
  if (typeof value === 'string') return /(?:^|_)password$/.test(key) ? [value] : [];
  if (typeof value !== 'object' || value === null) return [];
  const variable = value as { type?: unknown; default?: unknown };
  if (variable.type === 'password') return [String(variable.default)];
  return Object.entries(value).flatMap(([name, inner]) => passwordsIn(inner, name));
}

/** Those in the definition of an eval's range, as it is now. Records hold none, so Inspect's evals have none. */
export async function declaredPasswords(id: string): Promise<string[]> {
  try {
    if (!(await isStoredEval(id))) return [];
    const { range } = await loadRange((await readPlay(id)).request.path);
    return [...new Set(passwordsIn(range))].filter((password) => !password.includes('{{'));
  } catch {
    // They are only a suggestion, and the range may have been moved or edited.
    return [];
  }
}
