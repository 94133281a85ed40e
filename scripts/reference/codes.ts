import { codeList } from './markdown.ts';
import { productSources } from './sources.ts';

const quoted = (text: string): string[] =>
  [...text.matchAll(/'([a-z0-9-]+)'/g)].map(([, name = '']) => name);

const declaredErrors = (): string => productSources('core/base/error-codes.ts').join('');

/** The `ErrorCode` union, in the groups that its comments make. */
export function errorCodes(): string {
  const [, ...groups] = declaredErrors().split(/^ +\/\/ /m);
  return groups
    .map((group) => `- **${group.split('\n')[0]}:** ${codeList(quoted(group).sort())}`)
    .join('\n');
}

/**
 * A diagnostic's code is a plain string, so it is known by its place: the first argument of a call,
 * the value of `code`, or a row of the table of references that may be unknown.
 */
const REPORTED = /(?:\w\(\s*|\bcode(?::| =) (?:.*\? )?|, (?='unknown-))'([a-z\d]+(?:-[a-z\d]+)+)'/g;

const NOT_CODES = ['active-prober', 'router-1'];

export function diagnosticCodes(): string {
  const others = [...quoted(declaredErrors()), ...NOT_CODES];
  const found = productSources('core/model/{definition,edit,path}/**/*.ts').flatMap((source) =>
    [...source.matchAll(REPORTED)].map(([, name = '']) => name),
  );
  return codeList([...new Set(found)].filter((name) => !others.includes(name)).sort());
}
