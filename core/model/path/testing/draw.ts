/** Draws on a range's files as the studio does, for tests. */
import { validateRange } from '../../definition/validate.ts';
import { goalsOf } from '../../edit/challenge-operations.ts';
import { applyOperations, outlineOfText } from '../../edit/operation.ts';
import { readSource } from '../../edit/source.ts';
import { planRange } from '../../plan/plan.ts';
import { checkPath } from '../check-path.ts';
import { drawStep, pathIn } from '../draw-step.ts';
import { Random } from '../random.ts';
import { removeLastStep } from '../remove-step.ts';

export function sketch(library, files: Record<string, string>) {
  const {
    'range.yaml': range,
    'challenges.yaml': challenges = '',
    'range.studio.yaml': studio = '',
    ...scripts
  } = files;
  const random = new Random('test');
  const self = {
    texts: { range, challenges, collectors: '', studio },
    scripts,
    drawing: () => ({
      texts: self.texts,
      scripts,
      tree: 'checks',
      outline: outlineOfText(self.texts.range),
      plan: planRange(validateRange(self.texts.range).range),
      library,
    }),
    apply(edit) {
      self.texts = applyOperations(self.texts, edit.operations);
      Object.assign(scripts, edit.scripts);
      return edit;
    },
    draw: (from: string, name: string, to: string) =>
      self.apply(
        drawStep(
          self.drawing(),
          library.find((step) => step.name === name),
          { from, to },
          random,
        ),
      ),
    removeLast: () => self.apply(removeLastStep(self.drawing())),
    check: () =>
      checkPath(pathIn(self.texts), {
        ...self.drawing(),
        goals: goalsOf(readSource(self.texts.challenges).data),
      }),
    files: () => ({
      'range.yaml': self.texts.range,
      'challenges.yaml': self.texts.challenges,
      'range.studio.yaml': self.texts.studio,
      ...scripts,
    }),
  };
  return self;
}
