import type { languages } from 'monaco-editor/editor';

const END_OF_VALUE = '(?=\\s*(?:$|[,\\]}]|\\s#))';

/** Monaco's own YAML grammar loses its place at a comment after `[…]`, which ranges are full of. */
export const yamlGrammar: languages.IMonarchLanguage = {
  defaultToken: '',
  tokenizer: {
    root: [
      [
        /^(\s*)([\w-]+:)(\s+[|>][-+]?)(\s*(?:#.*)?)$/,
        ['', 'key', { token: 'delimiter', next: '@prose.$1' }, 'comment'],
      ],
      [/\s*#.*/, 'comment'],
      [/[\w<][\w.<-]*:(?=\s|$)/, 'key'],
      [/"[^"]*\{\{[^"]*"|[&*][\w-]+/, 'reference'],
      [/"(?:[^"\\]|\\.)*"|'[^']*'/, 'quoted'],
      [new RegExp(`-?\\d+(?:\\.\\d+)*(?:/\\d+)?${END_OF_VALUE}`), 'number'],
      [new RegExp(`(?:true|false|yes|no|on|off|null)${END_OF_VALUE}`), 'keyword'],
      [/[[\]{},]|-(?=\s|$)/, 'delimiter'],
      [/[^\s,[\]{}]+(?: +[^\s#,[\]{}]+)*/, ''],
    ],
    // Lasts while lines are indented further than the key, whose indentation is $S2.
    prose: [
      [/^\s*$/, ''],
      [/^\s.*$/, { cases: { '$0~$S2\\s.*': '', '@default': { token: '@rematch', next: '@pop' } } }],
      [/^/, '', '@pop'],
    ],
  },
};
