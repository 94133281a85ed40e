function valuesIn(value: unknown, key = ''): string[] {
  if (typeof value === 'string') return /(?:^|_)password$/.test(key) ? [value] : [];
  if (typeof value !== 'object' || value === null) return [];
  const variable = value as { type?: unknown; default?: unknown };
  if (variable.type === 'password') return [String(variable.default)];
  return Object.entries(value).flatMap(([name, inner]) => valuesIn(inner, name));
}

/** Those written out in a range or a profile, each once. */
export function passwordsIn(definition: unknown): string[] {
  return [...new Set(valuesIn(definition))].filter((password) => !password.includes('{{'));
}
