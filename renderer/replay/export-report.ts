import { routeArrows } from '../topology/arrows.ts';
import { layOut } from '../topology/layout.ts';
import { pictureOfPlan } from '../topology/picture.ts';
import { toSvg } from '../topology/to-svg.tsx';
import { toastFailure } from '../ui/index.ts';
import { ask } from './ask.ts';
import { save } from './exports.ts';
import type { ReplayStore } from './replay-state.ts';
import { pathFlows, pathMarks } from './story/path-flows.ts';

const MOST_STORIES = 100;

/** The goals that were achieved, and any that a finding is about. */
async function illustratedStories(
  store: ReplayStore,
): Promise<{ challenge: number; goal: string; picture?: string }[]> {
  const { recording, findings } = store.getState();
  const isNoted = (challenge: number, goal: string): boolean =>
    findings.some(
      ({ subject }) =>
        subject?.kind === 'step' && subject.challenge === challenge && subject.goal === goal,
    );
  const goals = [
    ...recording.challenges.flatMap(({ goals }, challenge) =>
      goals
        .filter(({ id, wall }) => wall !== null || isNoted(challenge, id))
        .map(({ id }) => ({ challenge, goal: id })),
    ),
    ...recording.plantedGoals.map((goal) => ({ challenge: 0, goal })),
  ].slice(0, MOST_STORIES);
  const layout = recording.plan && layOut(pictureOfPlan(recording.plan));
  const stories = [];
  for (const goal of goals) {
    const story = await ask(store, 'story', goal);
    const marks = pathMarks(story, recording.end);
    const drawn =
      layout && story.steps.length > 0
        ? toSvg({ layout, arrows: routeArrows(layout, pathFlows(story)), marks })
        : undefined;
    stories.push({ ...goal, picture: drawn?.text });
  }
  return stories;
}

export function exportReport(store: ReplayStore, { withStories = true } = {}): void {
  const stories = withStories ? illustratedStories(store) : Promise.resolve([]);
  stories.then((stories) => save(store, { format: 'report', stories })).catch(toastFailure);
}
