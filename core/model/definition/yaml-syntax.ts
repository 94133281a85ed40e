import { Composer, type CST, Lexer, type ParsedNode, Parser, type YAMLError } from 'yaml';
import type { Failure } from '../../base/errors.ts';
import type { Finding } from './diagnostics.ts';
import { LIMITS } from './limits.ts';

export interface Syntax {
  root: ParsedNode | null;
  findings: Finding[];
}

const TAB_HINT = 'YAML is indented with spaces: replace each tab with two of them.';
const QUOTE_HINT = 'Check the indentation, and put quotes around a value that holds ": " or " #".';

function refusal(code: string, offset: number, message: string, hint: string): Syntax {
  return { root: null, findings: [{ code, loc: [], span: { offset, length: 1 }, message, hint }] };
}

export const TOO_LARGE: Failure = {
  code: 'file-too-large',
  message: `The file is larger than the limit of ${LIMITS.bytes / 2 ** 20} MiB.`,
  hint: 'Check that it is the right file. Anchors and merge keys shorten repeated sections.',
};

export const TOO_DEEP = {
  code: 'nesting-too-deep',
  message: `Lists and mappings are nested more than ${LIMITS.depth} deep.`,
  hint: 'Look for brackets that are never closed.',
};

export const NO_BREAK_SPACE = {
  message: 'A no-break space stands where YAML needs a space, as in text pasted from a web page.',
  hint: 'Replace each with an ordinary space.',
};

/** What pasting and merging leave behind. In a file that fails to parse, these are the likely cause. */
const LEFTOVERS = [
  {
    pattern: /^<{7} /m,
    message: 'The file holds a merge conflict.',
    hint: 'Resolve it and remove the markers.',
  },
  {
    pattern: /^```/m,
    message: 'The file holds a Markdown code fence.',
    hint: 'Remove the lines that start with ```.',
  },
  { pattern: /^ *(?:-|(?:- )?[\w-]+:)?\u00a0/m, ...NO_BREAK_SPACE },
];

/** A parser names the symptom. These are the everyday causes, looked for on the offending line. */
function explain(text: string, error: YAMLError): Syntax {
  const [offset] = error.pos;
  const start = text.lastIndexOf('\n', offset - 1) + 1;
  const end = text.indexOf('\n', offset);
  const line = text.slice(start, end < 0 ? undefined : end);
  const fail = (message: string, hint: string, at = offset): Syntax =>
    refusal('yaml-syntax', at, message, hint);
  if (error.code === 'TAB_AS_INDENT' || /^ *\t/.test(line)) {
    return fail('A tab is used for indentation.', TAB_HINT, start + line.indexOf('\t'));
  }
  for (const { pattern, message, hint } of LEFTOVERS) {
    const found = text.search(pattern);
    if (found >= 0) return fail(message, hint, found);
  }
  const symptom = `Invalid YAML: ${error.message.slice(0, 200)}.`;
  if (error.code === 'BAD_SCALAR_START') return fail(symptom, 'Put quotes around the value.');
  if (error.code === 'BAD_DQ_ESCAPE') {
    return fail(symptom, 'Use single quotes around text with backslashes, or double each one.');
  }
  if (/^Flow |^Missing , /.test(error.message) || error.code === 'BLOCK_IN_FLOW') {
    return fail(
      symptom,
      'Look above for a missing comma, "]" or "}", and indent what is inside brackets.',
    );
  }
  return fail(symptom, QUOTE_HINT);
}

function hasTooManyTokens(text: string): boolean {
  if (text.length <= LIMITS.tokens) return false;
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    // Spaces, and the control characters with which the lexer marks its states, sort before "!".
    if (lexeme >= '!' && ++count > LIMITS.tokens) return true;
  }
  return false;
}

/** Parses one YAML document, leaving every scalar as text. Only the first syntax error is real. */
export function parseSyntax(source: string): Syntax {
  if (source.length > LIMITS.bytes) {
    return refusal(TOO_LARGE.code, 0, TOO_LARGE.message, TOO_LARGE.hint);
  }
  // A lone carriage return ends a line in YAML, but not for this parser. Offsets do not move.
  const text = source.replace(/\r(?!\n)/g, '\n');
  if (hasTooManyTokens(text)) {
    const message = `The file holds more than ${LIMITS.tokens} keys, values and punctuation marks.`;
    return refusal(TOO_LARGE.code, 0, message, TOO_LARGE.hint);
  }
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) tokens.push(token);
    if (tokens.at(-1)?.type === 'error') break;
    // The stack also holds the document and the scalar being read.
    if (parser.stack.length > LIMITS.depth + 2) {
      return refusal(TOO_DEEP.code, parser.offset, TOO_DEEP.message, TOO_DEEP.hint);
    }
  }
  tokens.push(...parser.end());
  // The library's own check for repeated keys is quadratic.
  const composer = new Composer({ schema: 'failsafe', uniqueKeys: false, resolveKnownTags: false });
  const documents = [...composer.compose(tokens, true, text.length)];
  const [error] = documents.flatMap((document) => document.errors);
  if (error) return explain(text, error);
  const [first, second] = documents.filter(
    ({ contents }) => contents && contents.range[1] > contents.range[0],
  );
  if (second) {
    const message = 'The file holds more than one YAML document.';
    return refusal(
      'yaml-syntax',
      second.range[0],
      message,
      'Remove this "---", or split the file.',
    );
  }
  return { root: first?.contents ?? null, findings: [] };
}
