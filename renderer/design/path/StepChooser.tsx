import {
  FileKey,
  KeyRound,
  type LucideIcon,
  ShieldAlert,
  SquareTerminal,
  Users,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { fitOf } from '../../../core/model/path/draw-step.ts';
import type { Ends } from '../../../core/model/path/footing.ts';
import type { Holding } from '../../../core/model/path/step.ts';
import { type Choice, Chooser } from '../Chooser.tsx';
import { addStep, currentDrawing } from '../state/path-actions.ts';
import { useDesign } from '../state/store.ts';

const ICONS: Record<Holding, LucideIcon> = {
  account: SquareTerminal,
  root: ShieldAlert,
  password: KeyRound,
  key: FileKey,
  'domain-login': Users,
};

/** Offers the steps whose needs are met, and says what each of the others lacks. */
export function StepChooser({ line, onClose }: { line: Ends; onClose(): void }): ReactNode {
  useDesign((state) => state.analysis);
  const drawing = currentDrawing();
  const fits = drawing?.library.map((step) => ({ step, fit: fitOf(drawing, step, line) })) ?? [];
  // What builds on the path so far is most likely what is wanted next.
  const supplierOf = ({ fit }: (typeof fits)[number]): number =>
    typeof fit === 'string' ? 0 : fit.supplier;
  const choices = fits
    .filter(({ fit }) => typeof fit !== 'string')
    .sort((a, b) => supplierOf(b) - supplierOf(a))
    .map(
      ({ step }): Choice => ({
        name: step.name,
        icon: ICONS[step.gives],
        detail: step.description,
        choose: () => void addStep(step, line),
      }),
    );
  const unfit = fits.flatMap(({ step, fit }) =>
    typeof fit === 'string' ? { name: step.name, fit } : [],
  );
  const title =
    line.from === line.to ? `Step on ${line.to}` : `Step from ${line.from} to ${line.to}`;
  return (
    <Chooser title={title} choices={choices} width={760} onClose={onClose}>
      {!drawing && <p className="form-problem">Fix the errors listed under Problems first.</p>}
      {unfit.length > 0 && (
        <details className="unfit-steps" open={choices.length === 0}>
          <summary>Steps that do not fit here ({unfit.length})</summary>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it. */}
          <ul tabIndex={0}>
            {unfit.map(({ name, fit }) => (
              <li key={name}>
                <span className="mono">{name}</span> <span className="muted">needs {fit}.</span>
              </li>
            ))}
          </ul>
        </details>
      )}
    </Chooser>
  );
}
