import { StudioError } from '../../../core/base/errors.ts';
import { plantScriptOf } from '../../../core/model/definition/path-schema.ts';
import { chainFile, type Drawing, drawStep, pathIn } from '../../../core/model/path/draw-step.ts';
import type { Ends } from '../../../core/model/path/footing.ts';
import { Random } from '../../../core/model/path/random.ts';
import { removeLastStep } from '../../../core/model/path/remove-step.ts';
import { PATH_CHAINS } from '../../../core/model/path/render-step.ts';
import type { Step } from '../../../core/model/path/step.ts';
import { toast, toastFailure } from '../../ui/index.ts';
import { performWithTexts, refresh } from './editing.ts';
import { workingCopy } from './open-copy.ts';
import { tabsWithEdits, useDesign } from './store.ts';

/** Undefined while the range has errors. */
export function currentDrawing(): Drawing | undefined {
  const { analysis, listing } = useDesign.getState();
  const { texts, scripts, outline, plan } = analysis;
  const tree = listing.files.some((file) => file.startsWith('conformance/'))
    ? 'conformance'
    : 'checks';
  const hasErrors = analysis.problems.some(
    ({ severity, role }) => severity === 'error' && (role === 'range' || role === 'studio'),
  );
  return plan && !hasErrors
    ? { texts, scripts, tree, outline, plan, library: listing.steps }
    : undefined;
}

function requireDrawing(): Drawing {
  refresh();
  const drawing = currentDrawing();
  if (drawing) return drawing;
  throw new StudioError(
    'invalid-definition',
    'The path needs a valid range.',
    'Fix the errors listed under Problems.',
  );
}

/** A script that was not read first would be taken for a new one, and written over. */
async function open(files: string[]): Promise<void> {
  const { range, texts } = useDesign.getState();
  const opens = files.filter((file) => !Object.hasOwn(texts, file));
  if (opens.length === 0) return;
  const { unreadable } = await workingCopy().exchange({ opens });
  const failure = opens.map((file) => unreadable[file]).find(Boolean);
  if (failure) throw StudioError.from(failure);
  if (useDesign.getState().range !== range)
    throw new StudioError('cancelled', 'Another range was opened.', 'Draw the step again.');
}

function showPath(): void {
  useDesign.setState((now) => ({
    panel: 'path',
    showsReach: false,
    tracedPath: undefined,
    tabs: tabsWithEdits(now),
  }));
}

function warnOfUnprovenChallenges(): void {
  const { analysis, listing, texts } = useDesign.getState();
  const files = [...listing.files, ...Object.keys(texts).filter((file) => texts[file])];
  const unproven = analysis.challenges.goals.find(
    ({ challenge }) => !files.some((file) => file.endsWith(`/${challenge}/reference.sh`)),
  );
  if (!unproven) return;
  const message = `A build now proves every challenge, so "${unproven.challenge}" needs its three scripts too.`;
  toast(message, { tone: 'warn' });
}

/** Never rejects. */
export async function addStep(step: Step, line: Ends): Promise<void> {
  const seed = crypto.getRandomValues(new Uint32Array(4)).join();
  const edit = (): ReturnType<typeof drawStep> =>
    drawStep(requireDrawing(), step, line, new Random(seed));
  try {
    await open(Object.keys(edit().scripts));
    const { operations, scripts } = edit();
    if (!performWithTexts(scripts, operations)) return;
    showPath();
    warnOfUnprovenChallenges();
  } catch (error) {
    toastFailure(error);
  }
}

/** Never rejects. */
export async function removeStep(goal: string): Promise<void> {
  try {
    const { texts, tree } = requireDrawing();
    await open([
      ...PATH_CHAINS.map((chain) => chainFile(tree, pathIn(texts), chain)),
      plantScriptOf(goal),
    ]);
    const drawing = requireDrawing();
    // A double click asks twice for the same step.
    if (pathIn(drawing.texts).steps.at(-1)?.goal !== goal) return;
    const { operations, scripts, kept, emptiesChallenges } = removeLastStep(drawing);
    const emptied = emptiesChallenges ? { [useDesign.getState().range.names.challenges]: '' } : {};
    if (!performWithTexts({ ...scripts, ...emptied }, operations)) return;
    showPath();
    if (kept.length > 0)
      toast(`These were edited, and so were left: ${kept.join(', ')}.`, { tone: 'info' });
  } catch (error) {
    toastFailure(error);
  }
}
