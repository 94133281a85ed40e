import { formatString } from '../../../core/model/edit/format.ts';
import { quickFixes } from '../../../core/model/edit/quick-fixes.ts';
import { textOf } from '../state/analysis.ts';
import { applyFix } from '../state/editing.ts';
import { useDesign } from '../state/store.ts';
import { problemsOfModel, rangeOfProblem, roleOfModel } from './models.ts';
import { monaco } from './monaco.ts';

const APPLY_FIX = 'range-studio.apply-fix';
const NETWORK_KEYS = ['network', 'segment', 'beacon_segment', 'from', 'to'];
const GUEST_KEYS = ['host', 'guest', 'gateway', 'dc', 'source', 'sink', 'from', 'to'];

monaco.editor.registerCommand(APPLY_FIX, (_, run: () => void) => run());

monaco.languages.registerCodeActionProvider('yaml', {
  provideCodeActions(model, range) {
    const { analysis } = useDesign.getState();
    const actions = problemsOfModel(model)
      .filter(({ line }) => line >= range.startLineNumber && line <= range.endLineNumber)
      .sort(
        (a, b) => +rangeOfProblem(b).containsRange(range) - +rangeOfProblem(a).containsRange(range),
      )
      .flatMap((problem) =>
        quickFixes(problem, textOf(problem, analysis), analysis.outline).map((fix) => ({
          title: fix.title,
          kind: 'quickfix',
          command: {
            id: APPLY_FIX,
            title: fix.title,
            arguments: [() => applyFix(problem, fix)],
          },
        })),
      );
    return { actions, dispose: () => undefined };
  },
});

// The schema knows the keys and their choices, but not the names that this range declares.
monaco.languages.registerCompletionItemProvider('yaml', {
  triggerCharacters: [' '],
  provideCompletionItems(model, position) {
    const { lineNumber, column } = position;
    const before = model.getLineContent(lineNumber).slice(0, column - 1);
    const [, key = '', started = ''] = /(\w+): +([\w.-]*)$/.exec(before) ?? [];
    const { networks, guests } = useDesign.getState().analysis.outline;
    const nodes = [
      ...(NETWORK_KEYS.includes(key) ? networks : []),
      ...(GUEST_KEYS.includes(key) ? guests : []),
    ];
    const suggestions = (roleOfModel(model) ? nodes : []).map((node) => ({
      label: node.name,
      detail: node.role === 'network' ? node.cidr : node.role,
      kind: monaco.languages.CompletionItemKind.Reference,
      insertText: formatString(node.name, true),
      range: new monaco.Range(lineNumber, column - started.length, lineNumber, column),
    }));
    return { suggestions };
  },
});
