import { type ReactNode, useEffect, useRef } from 'react';
import { token } from '../../theme/theme.ts';
import { redoInText, undoInText } from '../state/editing.ts';
import { type DesignState, select, useDesign } from '../state/store.ts';
import './assistance.ts';
import { modelOf } from './models.ts';
import { monaco } from './monaco.ts';
import {
  challengePartAt,
  linesInChallenges,
  linesOfSelection,
  selectionAt,
} from './selection-link.ts';
import { offsetFinder } from './text-positions.ts';

type Editor = monaco.editor.IStandaloneCodeEditor;

const { CtrlCmd, Shift } = monaco.KeyMod;

function createEditor(element: HTMLElement): Editor {
  const editor = monaco.editor.create(element, {
    model: null,
    ariaLabel: 'File text',
    automaticLayout: true,
    fontFamily: token('--font-mono'),
    fontSize: 12,
    lineHeight: 19,
    lineNumbersMinChars: 3,
    lineDecorationsWidth: 4,
    minimap: { enabled: false },
    stickyScroll: { enabled: false },
    scrollBeyondLastLine: false,
    scrollbar: { verticalScrollbarSize: 10, horizontalScrollbarSize: 10, useShadows: false },
    overviewRulerBorder: false,
    padding: { top: 8, bottom: 8 },
    fixedOverflowWidgets: true,
    quickSuggestions: { other: true, strings: true, comments: false },
    wordBasedSuggestions: 'off',
    links: false,
    dropIntoEditor: { enabled: false },
    codeLens: false,
    colorDecorators: false,
    unusualLineTerminators: 'off',
    renderLineHighlightOnlyWhenFocus: true,
  });
  // One history covers the canvas and the text, so the editor's own is bypassed.
  editor.addCommand(CtrlCmd | monaco.KeyCode.KeyZ, undoInText);
  editor.addCommand(CtrlCmd | Shift | monaco.KeyCode.KeyZ, redoInText);
  editor.addCommand(CtrlCmd | monaco.KeyCode.KeyY, redoInText);
  return editor;
}

function selectUnderCaret(editor: Editor): void {
  const { range, activeFile, analysis, texts, selection } = useDesign.getState();
  const position = editor.getPosition();
  if (position && activeFile === range.names.challenges) {
    if (!analysis.challenges.isReadable || analysis.texts.challenges !== texts[activeFile]) return;
    const part = challengePartAt(analysis, offsetFinder(analysis.texts.challenges)(position));
    if (part.join() !== selection.inChallenges?.join())
      select([], { inChallenges: part, madeIn: 'text' });
    return;
  }
  const isCurrent = analysis.isReadable && analysis.texts.range === texts[activeFile];
  if (!position || activeFile !== range.names.range || !isCurrent) return;
  const { names, rule } = selectionAt(analysis, offsetFinder(analysis.texts.range)(position));
  if (names.join() !== selection.names.join() || rule !== selection.rule)
    select(names, { rule, madeIn: 'text' });
}

/** Keeps the editor on the active file and the selection. Returns how to stop. */
function followStore(editor: Editor): () => void {
  const viewStates = new WeakMap<object, monaco.editor.ICodeEditorViewState | null>();
  let revealed: DesignState['selection'] | undefined;
  const highlights = editor.createDecorationsCollection();

  function update(now: DesignState, before?: DesignState): void {
    const [shown, model] = [editor.getModel(), modelOf(now.activeFile)];
    if (shown !== model) {
      if (shown) viewStates.set(shown, editor.saveViewState());
      editor.setModel(model);
      editor.restoreViewState(viewStates.get(model) ?? null);
    }
    const isNewSelection = now.selection !== revealed;
    const isChecked = (['range', 'challenges'] as const).every(
      (role) => now.analysis.texts[role] === now.texts[now.range.names[role]],
    );
    if (shown !== model || (isChecked && (isNewSelection || now.analysis !== before?.analysis))) {
      const lines =
        now.activeFile === now.range.names.range
          ? linesOfSelection(now.analysis, now.selection)
          : now.activeFile === now.range.names.challenges
            ? linesInChallenges(now.analysis, now.selection)
            : [];
      const options = { isWholeLine: true, className: 'selected-lines' };
      highlights.set(
        lines.map(([first, last]) => ({ range: new monaco.Range(first, 1, last, 1), options })),
      );
      const [first, last] = lines.at(-1) ?? [];
      revealed = now.selection;
      if (first && last && isNewSelection && now.selection.madeIn !== 'text') {
        editor.revealLinesInCenterIfOutsideViewport(
          first,
          Math.min(last, first + 12),
          monaco.editor.ScrollType.Immediate,
        );
      }
    }
    if (now.caret && now.caret !== before?.caret) {
      editor.focus();
      const position = { lineNumber: now.caret.line, column: now.caret.col };
      editor.setPosition(position);
      editor.revealPositionInCenterIfOutsideViewport(position, monaco.editor.ScrollType.Immediate);
    } else if (before && now.analysis !== before.analysis && editor.hasTextFocus()) {
      selectUnderCaret(editor);
    }
  }

  editor.onDidChangeCursorPosition(({ reason }) => {
    const isMoved = reason !== monaco.editor.CursorChangeReason.RecoverFromMarkers;
    if (isMoved && editor.hasTextFocus()) selectUnderCaret(editor);
  });
  update(useDesign.getState());
  return useDesign.subscribe(update);
}

export default function YamlEditor(): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!element.current) return;
    const editor = createEditor(element.current);
    const stop = followStore(editor);
    return () => {
      stop();
      editor.dispose();
    };
  }, []);
  return <div ref={element} className="yaml-editor" />;
}
