import { FILE_ROLES, type FileRole } from '../../../core/model/edit/operation.ts';
import { applyEdits, difference, replaceSpan } from '../../../core/model/edit/text-edit.ts';
import { fileOf } from '../state/analysis.ts';
import { typeText } from '../state/editing.ts';
import type { Problem } from '../state/problem.ts';
import { type DesignState, useDesign } from '../state/store.ts';
import { monaco, uriOfRole } from './monaco.ts';
import { offsetFinder } from './text-positions.ts';

type Model = monaco.editor.ITextModel;

/** Each open file's model, and the text that it was last known to match. */
const mirrors = new Map<string, { model: Model; text: string }>();
let isMirroring = false;

export function roleOfModel(model: Model): FileRole | undefined {
  return FILE_ROLES.find((role) => uriOfRole(role).toString() === model.uri.toString());
}

export function rangeOfProblem({ line, col, length }: Problem): monaco.Range {
  return new monaco.Range(line, col, line, col + Math.max(1, length));
}

export function problemsOfModel(model: Model): Problem[] {
  const { analysis, range } = useDesign.getState();
  return analysis.problems.filter(
    (problem) => mirrors.get(fileOf(problem, range.names))?.model === model,
  );
}

function showProblems(model: Model): void {
  const markers = problemsOfModel(model).map((problem) => ({
    ...rangeOfProblem(problem),
    severity: monaco.MarkerSeverity[problem.severity === 'error' ? 'Error' : 'Warning'],
    message: `${problem.message}\n${problem.hint}`,
    code: problem.code,
  }));
  monaco.editor.setModelMarkers(model, 'range-studio', markers);
}

function typed(before: string, changes: readonly monaco.editor.IModelContentChange[]): string {
  const offsetOf = offsetFinder(before);
  const edits = changes.map(({ range, text }) =>
    replaceSpan(
      offsetOf(monaco.Range.getStartPosition(range)),
      offsetOf(monaco.Range.getEndPosition(range)),
      text,
    ),
  );
  return applyEdits(before, edits.reverse());
}

export function modelOf(file: string): Model {
  const known = mirrors.get(file);
  if (known) return known.model;
  const { range, texts } = useDesign.getState();
  const role = FILE_ROLES.find((candidate) => range.names[candidate] === file);
  const text = texts[file] ?? '';
  const uri = role ? uriOfRole(role) : monaco.Uri.file(`/folder/${file}`);
  const isScript = /^#!.*\b(ba|da)?sh\b/.test(text);
  const model = monaco.editor.createModel(text, isScript ? 'shell' : undefined, uri);
  model.updateOptions({
    trimAutoWhitespace: false,
    bracketColorizationOptions: { enabled: false, independentColorPoolPerBracketType: false },
  });
  const mirror = { model, text };
  mirrors.set(file, mirror);
  model.onDidChangeContent(({ changes }) => {
    if (isMirroring) return;
    mirror.text = typed(mirror.text, changes);
    typeText(file, mirror.text);
  });
  showProblems(model);
  return model;
}

function mirrorText(model: Model, text: string): void {
  const edit = difference(model.getValue(), text.replace(/\r\n?|\n/g, model.getEOL()));
  const [start, end] = [
    model.getPositionAt(edit.offset),
    model.getPositionAt(edit.offset + edit.length),
  ];
  isMirroring = true;
  try {
    model.applyEdits([{ range: monaco.Range.fromPositions(start, end), text: edit.text }]);
  } finally {
    isMirroring = false;
  }
}

useDesign.subscribe((now: DesignState, before: DesignState) => {
  if (now.range !== before.range) {
    for (const { model } of mirrors.values()) model.dispose();
    mirrors.clear();
  }
  for (const [file, mirror] of mirrors) {
    const text = now.texts[file] ?? '';
    if (text !== mirror.text) mirrorText(mirror.model, text);
    mirror.text = text;
    if (now.analysis !== before.analysis) showProblems(mirror.model);
  }
});
