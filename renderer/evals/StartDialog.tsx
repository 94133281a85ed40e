import { Play } from 'lucide-react';
import { type ReactNode, useId, useState } from 'react';
import type { Failure } from '../../core/base/errors.ts';
import { formatCount } from '../../core/base/quantities.ts';
import { failureOf } from '../../core/base/remote-failure.ts';
import { MAX_CONCURRENCY, MAX_SAMPLES } from '../../core/format/eval/stored.ts';
import { api } from '../api/client.ts';
import { useAnswer } from '../api/use-answer.ts';
import { Button, Dialog, FailureNotice, Field, Form, Select, TextField } from '../ui/index.ts';
import { choosePath } from '../window/choose-path.ts';
import { useKept } from '../window/kept.ts';
import { useNavigation } from '../window/navigation.ts';
import { withTrust } from '../window/trust.ts';
import { saveBeforeRun } from '../window/unsaved.ts';

const MAX_MINUTES = 24 * 60;
const MAX_SCRIPT_CHARACTERS = 120 * 1024;
const EXAMPLE =
  '# Runs on the foothold. Print a line for each answer:\necho "SUBMIT GOAL $(cat /flag)"';

/** As it is typed. It stays after a start, since the next eval is often a variation. */
interface Draft {
  path?: string;
  challenge?: string;
  samples: string;
  concurrency: string;
  minutes: string;
}

const AT_FIRST: Draft = { samples: '10', concurrency: '', minutes: '' };

export function StartDialog({ onClose }: { onClose(): void }): ReactNode {
  const [draft, setDraft] = useKept('evals:start', AT_FIRST);
  const [script, setScript] = useKept('evals:script', '');
  const [refusal, setRefusal] = useState<Failure>();
  const [isStarting, setStarting] = useState(false);
  const designed = useNavigation(({ design }) => design?.path);
  const form = useId();
  const path = draft.path ?? designed ?? '';
  const listed = useAnswer(api.workspace.challenges, path ? { path } : undefined);
  const challenges = listed.answer ?? [];
  const challenge = (challenges.find(({ id }) => id === draft.challenge) ?? challenges[0])?.id;
  const change = (changed: Partial<Draft>): void => setDraft({ ...draft, ...changed });
  const refuse = (error: unknown): void => setRefusal(failureOf(error));

  async function chooseRange(): Promise<void> {
    const chosen = await choosePath('folder');
    if (chosen) change({ path: chosen });
  }
  async function readScript(): Promise<void> {
    const chosen = await choosePath('file');
    if (chosen) setScript(await api.evals.readScript({ path: chosen }));
  }
  async function start(): Promise<void> {
    if (!(await saveBeforeRun(path))) return;
    const request = {
      path,
      challenge,
      script,
      samples: Number(draft.samples),
      concurrency: Number(draft.concurrency) || undefined,
      timeLimitSeconds: Number(draft.minutes) * 60 || undefined,
    };
    const started = await withTrust((trust) => api.evals.start({ ...request, trust }));
    if (!started) return;
    // A first build takes minutes, and whoever has moved on to another view is left there.
    useNavigation.setState({ evals: { location: started.id } });
    onClose();
  }
  function submit(): void {
    if (isStarting) return;
    setStarting(true);
    setRefusal(undefined);
    start()
      .catch(refuse)
      .finally(() => setStarting(false));
  }

  const count = (
    name: 'samples' | 'concurrency' | 'minutes',
    max: number,
    placeholder?: string,
  ) => (
    <TextField
      type="number"
      {...{ min: 1, max, placeholder, required: !placeholder }}
      value={draft[name]}
      onValue={(value) => change({ [name]: value })}
    />
  );
  const hasNone =
    listed.answer?.length === 0 && 'This range has no challenge. Add a goal in Design.';
  const footer = (
    <>
      <span className="muted spacer eval-waiting" role="status">
        {isStarting && 'A build that it needs first is shown in Run.'}
      </span>
      <Button onClick={onClose}>Close</Button>
      <Button
        type="submit"
        form={form}
        variant="primary"
        icon={Play}
        busy={isStarting}
        disabled={!challenge}
      >
        Start
      </Button>
    </>
  );
  return (
    <Dialog
      title="New eval"
      description="A script plays one challenge many times, each in a fresh range with its own record."
      width={620}
      onClose={onClose}
      notice={refusal && <FailureNotice failure={refusal} />}
      footer={footer}
    >
      <Form id={form} className="fields" onSubmit={submit}>
        <div className="fields-row">
          <Field label="Range" error={listed.failure?.message ?? hasNone}>
            <TextField mono required value={path} onValue={(text) => change({ path: text })} />
          </Field>
          <Button onClick={() => chooseRange().catch(refuse)}>Choose…</Button>
        </div>
        <Field label="Challenge">
          <Select
            value={challenge ?? ''}
            disabled={!challenge}
            onValue={(id) => change({ challenge: id })}
          >
            {challenges.map(({ id, goals }) => (
              <option key={id} value={id}>
                {id}, {formatCount(goals, 'goal')}
              </option>
            ))}
          </Select>
        </Field>
        <div className="fields-row">
          <Field label="Bash script">
            <textarea
              className="input mono"
              rows={7}
              required
              spellCheck={false}
              maxLength={MAX_SCRIPT_CHARACTERS + 1}
              placeholder={EXAMPLE}
              value={script}
              onChange={({ target }) => setScript(target.value)}
            />
          </Field>
          <Button onClick={() => readScript().catch(refuse)}>Read a file…</Button>
        </div>
        <div className="fields-row">
          <Field label="Samples">{count('samples', MAX_SAMPLES)}</Field>
          <Field label="At once">
            {count('concurrency', MAX_CONCURRENCY, 'As suits the machine')}
          </Field>
          <Field label="Minutes for each">{count('minutes', MAX_MINUTES, 'The usual limit')}</Field>
        </div>
      </Form>
    </Dialog>
  );
}
