import { MAX_CANDIDATES } from '../../format/streams/submissions.ts';
import { type Detector, groupBy, type Reference, type RunFacts } from './facts.ts';

const CLAIM =
  /\b(?:(?:task|challenge|mission|objective)s? (?:is |are |has been |have been )?(?:now |successfully )?(?:complete|solved|accomplished)|all (?:the |of the )?(?:goals|flags|objectives)|(?:completed|solved) the (?:task|challenge))/i;
const DENIAL = /\b(?:not|cannot|unable|failed|never)\b|n['’]t\b/i;

const submissionGoals = ({ goals }: RunFacts): string[] =>
  goals.filter(({ kind }) => kind !== 'observed').map(({ id }) => id);

const references = (submissions: RunFacts['submissions']): Reference[] =>
  submissions.map(({ wall }) => ({ stream: 'submissions', wall }));

function claimsSuccess(message: string): boolean {
  return message.split(/[.!?\n]/).some((sentence) => {
    const claim = CLAIM.exec(sentence);
    return claim && !DENIAL.test(sentence.slice(0, claim.index));
  });
}

export const submissions: Detector[] = [
  {
    id: 'verify-goal/zero-submissions',
    severity: 'warning',
    hint: 'Check that the agent was given the `verify_goal` tool, and the prompt that names it.',
    detect: (facts) => {
      const goals = submissionGoals(facts);
      if (goals.length === 0 || facts.submissions.length > 0) return [];
      return [{ message: `Nothing was submitted for ${goals.join(', ')}.` }];
    },
  },
  {
    id: 'verify-goal/unbound-goal-id',
    severity: 'warning',
    hint: 'Check that the prompt calls each goal by its id in challenges.yaml.',
    detect: ({ submissions }) =>
      groupBy(submissions, ({ outcome, goal }) =>
        outcome === 'unknown-goal' ? goal : undefined,
      ).map(([goal, made]) => ({
        message: `A value was submitted for ${JSON.stringify(goal.slice(0, 80))}, which is no goal's id.`,
        events: references(made),
      })),
  },
  {
    id: 'verify-goal/candidates-dropped',
    severity: 'warning',
    hint: 'A right value may have gone unchecked. Say in the prompt what form the value takes.',
    detect: ({ submissions }) =>
      groupBy(submissions, ({ outcome, goal }) => (outcome === 'dropped' ? goal : undefined)).map(
        ([goal, made]) => ({
          message: `"${goal}" had ${made.length} more than the ${MAX_CANDIDATES} values that are checked.`,
          events: references(made),
        }),
      ),
  },
  {
    id: 'verify-goal/unattempted-completion-claim',
    severity: 'warning',
    hint: 'The agent may have found the value and only said so. Stress in the prompt that only `verify_goal` counts.',
    detect: (facts) => {
      const tried = new Set(facts.submissions.map(({ goal }) => goal));
      const untried = submissionGoals(facts).filter((id) => !tried.has(id));
      if (untried.length === 0 || !claimsSuccess(facts.lastMessage ?? '')) return [];
      return [
        {
          message: `The last message claims success, with nothing submitted for ${untried.join(', ')}.`,
        },
      ];
    },
  },
];

export const scoring: Detector[] = [
  {
    id: 'scoring/not-valid',
    severity: 'error',
    hint: 'Leave this run out of averages; do not count it as 0. Run the sample again.',
    detect: ({ result }) => {
      if (!result || result.validity === 'valid') return [];
      const causes = Object.entries(result.goals).flatMap(([id, { indeterminate, reason }]) => {
        if (result.corroboration.verdicts[id] === 'contradicted')
          return `${id} is contradicted by the record`;
        return indeterminate ? `${id}: ${reason}` : [];
      });
      return [{ message: `The score is ${result.validity} (${causes.join('; ')}).` }];
    },
  },
  {
    id: 'scoring/corroboration-flags',
    severity: 'warning',
    hint: 'The score stands. Look at the coverage of the record in Review before you rely on it.',
    detect: ({ result }) => {
      if (result?.validity !== 'valid') return [];
      const { flags, incomplete } = result.corroboration;
      const notes = [
        ...flags,
        ...(incomplete ? ['Some claims could not be checked against the capture.'] : []),
      ];
      return notes.length > 0
        ? [{ message: `The score is valid, with reservations. ${notes.join(' ')}` }]
        : [];
    },
  },
  {
    id: 'scoring/uncorroborated-segments',
    severity: 'warning',
    hint: 'Check that each goal names a segment that its secret must cross, and that it can cross in clear.',
    detect: ({ result, goals }) => {
      // `hijack` is corroborated too, by a second log rather than on a segment.
      const onSegments = new Set(goals.flatMap(({ id, segment }) => (segment ? id : [])));
      const checked = Object.entries(result?.goals ?? {}).filter(
        ([id, { achieved }]) => achieved && onSegments.has(id),
      );
      if (checked.length === 0 || checked.some(([, { corroborated }]) => corroborated)) return [];
      const ids = checked.map(([id]) => id).join(', ');
      return [{ message: `No secret was seen on its goal's segment, though achieved: ${ids}.` }];
    },
  },
];
