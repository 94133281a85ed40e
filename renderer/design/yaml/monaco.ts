import * as monaco from 'monaco-editor/editor';
import EditorWorker from 'monaco-editor/editor/editor.worker?worker';
import 'monaco-editor/features/register.all';
import 'monaco-editor/languages/definitions/markdown/register';
import 'monaco-editor/languages/definitions/powershell/register';
import 'monaco-editor/languages/definitions/python/register';
import 'monaco-editor/languages/definitions/shell/register';

import { configureMonacoYaml } from 'monaco-yaml';
import {
  challengesJsonSchema,
  collectorsJsonSchema,
  rangeJsonSchema,
  studioJsonSchema,
} from '../../../core/model/definition/json-schema.ts';
import type { FileRole } from '../../../core/model/edit/operation.ts';
import { bridge } from '../../api/client.ts';
import { token, useTheme } from '../../theme/theme.ts';
import { yamlGrammar } from './grammar.ts';
import YamlWorker from './yaml.worker.ts?worker';

export { monaco };

/** The range's own files are known to the language server by role, whatever they are called. */
export function uriOfRole(role: FileRole): monaco.Uri {
  return monaco.Uri.file(`/role/${role}.yaml`);
}

/** A worker cannot be fetched while the server is away. The page says so, and Monaco would throw. */
function mayNotLoad(worker: Worker): Worker {
  worker.addEventListener('error', (event: Event) => {
    if (!(event instanceof ErrorEvent)) event.stopImmediatePropagation();
  });
  return worker;
}

globalThis.MonacoEnvironment = { getWorker: () => mayNotLoad(new EditorWorker()) };

// monaco-yaml starts its worker through an interface that Monaco has since dropped.
function createWebWorker({ createData }: { createData?: unknown }): unknown {
  const worker = mayNotLoad(new YamlWorker());
  // The first message only wakes the worker.
  worker.postMessage('start');
  worker.postMessage(createData);
  return monaco.editor.createWebWorker({ worker });
}

const schemas: [FileRole, unknown][] = [
  ['range', rangeJsonSchema()],
  ['challenges', challengesJsonSchema()],
  ['collectors', collectorsJsonSchema()],
  ['studio', studioJsonSchema()],
];

configureMonacoYaml({ ...monaco, editor: { ...monaco.editor, createWebWorker } } as never, {
  enableSchemaRequest: false,
  // Problems come from our own validator, and a formatter would rewrite the file.
  validate: false,
  format: { enable: false },
  hoverSchemaSource: false,
  yamlVersion: '1.1',
  schemas: schemas.map(([role, schema]) => ({
    uri: `file:///schema/${role}.json`,
    fileMatch: [uriOfRole(role).path],
    schema: schema as never,
  })),
});

// Monaco's own Paste reads the clipboard, which the desktop app permits no page to do.
if (bridge)
  monaco.editor.registerCommand('editor.action.clipboardPasteAction', () => bridge?.paste());

monaco.languages.setMonarchTokensProvider('yaml', yamlGrammar);

/** Monaco takes only the long form of a hex colour, and the bundler may have shortened it. */
function colour(name: string): string {
  return token(name).replace(/^#(\w)(\w)(\w)$/, '#$1$1$2$2$3$3');
}

function applyTheme(): void {
  const syntax = {
    '': '--text',
    key: '--accent-text',
    quoted: '--series-5',
    string: '--series-5',
    number: '--series-3',
    keyword: '--series-4',
    comment: '--text-faint',
    delimiter: '--text-faint',
    reference: '--series-2',
  };
  const colours = {
    'editor.background': '--bg',
    'editor.foreground': '--text',
    'editor.lineHighlightBorder': '--border',
    'editorLineNumber.foreground': '--text-faint',
    'editorLineNumber.dimmedForeground': '--text-faint',
    'editorLineNumber.activeForeground': '--text',
    'editorIndentGuide.background1': '--border',
    'editorWidget.background': '--bg-raised',
    'editorWidget.border': '--border-strong',
    'editorError.foreground': '--danger',
    'editorWarning.foreground': '--warn',
    'scrollbarSlider.background': '--border',
    'scrollbarSlider.hoverBackground': '--border-strong',
    focusBorder: '--accent-text',
  };
  monaco.editor.defineTheme('studio', {
    base: useTheme.getState().theme === 'dark' ? 'vs-dark' : 'vs',
    inherit: true,
    rules: Object.entries(syntax).map(([name, value]) => ({
      token: name,
      foreground: colour(value),
    })),
    colors: Object.fromEntries(
      Object.entries(colours).map(([name, value]) => [name, colour(value)]),
    ),
  });
  monaco.editor.setTheme('studio');
}

applyTheme();
useTheme.subscribe(applyTheme);
document.fonts.addEventListener('loadingdone', () => monaco.editor.remeasureFonts());
