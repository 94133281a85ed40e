/** Compose's `${NAME}` syntax, which Dockerfiles and env files share. */

export interface Variables {
  get(name: string): string | undefined;
  /** Called for `$NAME` and `${NAME}` with no value, which become empty. */
  onUnset?(name: string): void;
}

/** Text that cannot be filled in. Whoever catches it knows the file and the line. */
export class InterpolationError extends Error {}

const MAX_NESTING = 32;
const MAX_LENGTH = 2 ** 20;

/** For each brace that is closed, where. In one pass, as a search from each could take minutes. */
function closingBraces(text: string): Map<number, number> {
  const closing = new Map<number, number>();
  const open: number[] = [];
  for (let at = 0; at < text.length; at++) {
    if (text[at] === '{') open.push(at);
    else if (text[at] === '}' && open.length > 0) closing.set(open.pop() as number, at);
  }
  return closing;
}

function expand(body: string, variables: Variables, depth: number): string {
  const [, name, colon, operator, rest = ''] =
    /^([A-Za-z_]\w*)(?:(:?)([-+?])(.*))?$/s.exec(body) ?? [];
  if (!name || depth > MAX_NESTING)
    throw new InterpolationError(
      `"\${${body.slice(0, 60)}}" is not a variable. For a plain "$", write "$$".`,
    );
  const value = variables.get(name);
  const isGiven = colon ? Boolean(value) : value !== undefined;
  const other = (): string => interpolate(rest, variables, depth + 1);
  if (operator === '+') return isGiven ? other() : '';
  if (isGiven) return value ?? '';
  if (operator === '-') return other();
  if (operator === '?')
    throw new InterpolationError(`The variable ${name} is required${rest && `: ${other()}`}.`);
  variables.onUnset?.(name);
  return '';
}

export function interpolate(text: string, variables: Variables, depth = 0): string {
  const pattern = /\$(?:(\$)|([A-Za-z_]\w*)|\{)/g;
  let [result, done] = ['', 0];
  let closing: Map<number, number> | undefined;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const [, dollar, bare] = match;
    result += text.slice(done, match.index);
    done = pattern.lastIndex;
    if (dollar || bare) result += dollar ?? expand(bare as string, variables, depth);
    else {
      closing ??= closingBraces(text);
      const end = closing.get(done - 1) ?? text.indexOf('}', done);
      if (end < 0)
        throw new InterpolationError('A "${" is never closed. For a plain "$", write "$$".');
      result += expand(text.slice(done, end), variables, depth);
      done = pattern.lastIndex = end + 1;
    }
    if (result.length > MAX_LENGTH)
      throw new InterpolationError(
        'With its variables filled in, a value is longer than 1 Mi characters.',
      );
  }
  return result + text.slice(done);
}
