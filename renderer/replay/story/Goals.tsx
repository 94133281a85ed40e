import { type ReactNode, useEffect, useRef } from 'react';
import type { PacketRow } from '../../../core/analysis/packets/types.ts';
import { formatCount } from '../../../core/base/quantities.ts';
import type {
  PlayedChallenge,
  PlayedGoal,
  Submission,
} from '../../../core/format/streams/challenge-log.ts';
import { asClaimed, resultLook } from '../../score/looks.ts';
import { authorsPrompt } from '../../score/prompt.ts';
import { GoalHead, GoalReason, ScoreHead } from '../../score/Score.tsx';
import { Badge, type Look, Spinner } from '../../ui/index.ts';
import { useAnswer } from '../ask.ts';
import { pickGoal } from '../pick.ts';
import { ReportButton } from '../ReportButton.tsx';
import { goToMoment, pickPacket, useReplay, useReplayStore } from '../replay-state.ts';
import { Steps } from './Steps.tsx';
import './story.css';
import { MomentRow } from '../MomentRow.tsx';

interface Fact {
  wall: number;
  kind: 'plant' | 'packet' | 'submission' | 'latch';
  text: string;
  detail?: string;
  citation?: { verified: boolean };
  isCurrent?: boolean;
  go?(): void;
}

function submissionFact({ wall, outcome, size, text }: Submission): Fact {
  const words = outcome.replaceAll('-', ' ');
  return {
    wall,
    kind: 'submission',
    text: `Submitted: ${words}`,
    detail: text ?? formatCount(size, 'byte'),
  };
}

function packetText({ src, dst, srcName = src, dstName = dst }: PacketRow): string {
  return `${srcName} → ${dstName}`;
}

/** All else that the record says of a goal: its plant, the packets with its secret, its submissions. */
function Facts({ challenge, goal }: { challenge: number; goal: PlayedGoal }): ReactNode {
  const store = useReplayStore();
  const chosen = useReplay(({ packet }) => packet);
  const { answer: packets, failure } = useAnswer('goalPackets', { challenge, goal: goal.id });
  const [plant] = goal.plants;
  const facts: Fact[] = [
    ...goal.plants.map(
      ({ wall, guest, path }): Fact => ({
        wall,
        kind: 'plant',
        text: `Planted on ${guest}`,
        detail: path,
      }),
    ),
    ...(packets?.rows ?? []).map(
      (row): Fact => ({
        wall: row.wall,
        kind: 'packet',
        text: packetText(row),
        citation: row.citation,
        detail: `${row.id === packets?.cited ? 'Corroborates it' : 'Carries the secret'}, on ${row.segment}`,
        isCurrent: row.id === chosen,
        go: () => pickPacket(store, row),
      }),
    ),
    ...goal.submissions.map(submissionFact),
  ];
  if (goal.wall !== null && goal.kind !== 'submitted')
    facts.push({ wall: goal.wall, kind: 'latch', text: 'Achieved' });
  const unlisted =
    goal.submitted - goal.submissions.length + (packets ? packets.total - packets.rows.length : 0);
  return (
    <div className="goal-facts">
      <p className="faint">Also in the record</p>
      {facts
        .sort((left, right) => left.wall - right.wall)
        .map((fact, place) => (
          <MomentRow
            // biome-ignore lint/suspicious/noArrayIndexKey: two facts can be alike in every way shown.
            key={place}
            moment={fact}
            detail={fact.detail}
            data-testid={`fact-${fact.kind}`}
            data-kind={fact.kind}
            aria-current={fact.isCurrent || undefined}
            onClick={fact.go ?? (() => goToMoment(store, { lane: '', wall: fact.wall }))}
          />
        ))}
      {!packets && <p className="faint">{failure ? failure.message : <Spinner size={12} />}</p>}
      {packets?.rows.length === 0 && plant && packets.isComplete && (
        <p className="faint">No single packet held the secret in clear.</p>
      )}
      {packets?.isComplete === false && (
        <p className="faint">Only the last of its packets were searched.</p>
      )}
      {unlisted > 0 && (
        <p className="faint">{unlisted} more packets or submissions are not listed.</p>
      )}
    </div>
  );
}

function lookOf({ result }: PlayedChallenge, { id, wall }: PlayedGoal): Look {
  const own = result?.goals[id];
  if (own) return resultLook(own);
  return wall === null
    ? { tone: 'neutral', label: 'not scored' }
    : { tone: 'ok', label: 'achieved' };
}

function Challenge({ challenge, place }: { challenge: PlayedChallenge; place: number }): ReactNode {
  const store = useReplayStore();
  const picked = useReplay(({ goal }) => (goal?.challenge === place ? goal.id : undefined));
  const { id, result, verified, prompt, goals } = challenge;
  const open = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (picked) open.current?.scrollIntoView({ block: 'nearest' });
  }, [picked]);
  return (
    <section className="replay-challenge" aria-label={`Challenge ${id}`}>
      {result ? (
        <ScoreHead result={result} goals={goals} isVerified={verified} />
      ) : (
        <p className="muted">Not scored. {!verified && <Badge tone="danger">unverified</Badge>}</p>
      )}
      <ul className="goals" aria-label="Goals">
        {goals.map((goal) => {
          const isPicked = goal.id === picked;
          return (
            <li key={goal.id} ref={isPicked ? open : undefined} data-testid={`goal-${goal.id}`}>
              <button
                type="button"
                aria-expanded={isPicked}
                onClick={() =>
                  isPicked
                    ? store.setState({ goal: undefined })
                    : void pickGoal(store, place, goal.id)
                }
              >
                <GoalHead goal={goal} look={asClaimed(lookOf(challenge, goal), verified)} />
              </button>
              {isPicked && result && (
                <GoalReason result={result} id={goal.id} isVerified={verified} />
              )}
              {isPicked && <Steps goal={{ challenge: place, id: goal.id }} />}
              {isPicked && <Facts challenge={place} goal={goal} />}
            </li>
          );
        })}
      </ul>
      <details>
        <summary className="muted">
          The prompt of <code>{id}</code>
        </summary>
        <p className="challenge-prompt">{authorsPrompt(prompt, goals)}</p>
      </details>
    </section>
  );
}

export function Goals(): ReactNode {
  const { challenges, plantedGoals } = useReplay(({ recording }) => recording);
  return (
    <>
      <div className="scroll">
        {challenges.map((challenge, place) => (
          <Challenge key={challenge.started} challenge={challenge} place={place} />
        ))}
        {plantedGoals.map((id) => (
          <section key={id} className="replay-challenge" aria-label={`Goal ${id}`}>
            <code>{id}</code>
            <Steps goal={{ challenge: 0, id }} />
          </section>
        ))}
      </div>
      <ReportButton />
    </>
  );
}
