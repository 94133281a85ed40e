import { Dices } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import type { Failure } from '../../../core/base/errors.ts';
import { failureOf } from '../../../core/base/remote-failure.ts';
import { SIZE_LIMITS } from '../../../core/model/path/compose-path.ts';
import { namedFiles } from '../../../core/storage/workspace/templates.ts';
import { api } from '../../api/client.ts';
import { FailureNotice, Field, IconButton, Select, TextField } from '../../ui/index.ts';
import { CreateForm } from './CreateForm.tsx';
import { Preview } from './Preview.tsx';

type Generated = Awaited<ReturnType<typeof api.workspace.generate>>;

const anySeed = (): string => String(crypto.getRandomValues(new Uint32Array(1))[0]);
const upTo = (most: number): string[] =>
  Array.from({ length: most }, (_, index) => String(index + 1));

/** Shows the range that a seed and a size give, before anything is written. */
export function GenerateRange(): ReactNode {
  const [seed, setSeed] = useState(anySeed);
  const [segments, setSegments] = useState('2');
  const [steps, setSteps] = useState('4');
  const [shown, setShown] = useState<{ range?: Generated; failure?: Failure }>({});
  const isSeed = /^\d{1,15}$/.test(seed);
  useEffect(() => {
    let isWanted = isSeed;
    if (isSeed)
      api.workspace
        .generate({ seed: Number(seed), segments: Number(segments), steps: Number(steps) })
        .then(
          (range) => isWanted && setShown({ range }),
          (error) => isWanted && setShown({ failure: failureOf(error) }),
        );
    return () => {
      isWanted = false;
    };
  }, [seed, isSeed, segments, steps]);
  const { range, failure } = isSeed ? shown : {};
  const text = range?.files['range.yaml'] ?? '';
  return (
    <>
      <div className="generate-form">
        <Field label="Seed">
          <TextField mono value={seed} aria-invalid={!isSeed} onValue={setSeed} />
        </Field>
        <IconButton icon={Dices} label="Another seed" onClick={() => setSeed(anySeed())} />
        <Field label="Segments">
          <Select value={segments} choices={upTo(SIZE_LIMITS.segments)} onValue={setSegments} />
        </Field>
        <Field label="Steps">
          <Select value={steps} choices={upTo(SIZE_LIMITS.steps)} onValue={setSteps} />
        </Field>
      </div>
      {!isSeed && (
        <small className="form-problem">A seed is a whole number of up to 15 digits.</small>
      )}
      {failure && <FailureNotice failure={failure} />}
      {range && (
        <>
          <Preview text={text} />
          <p className="mono muted">{range.steps.map(({ step }) => step).join(' → ')}</p>
          <CreateForm
            key={range.name}
            suggestedName={range.name}
            create={(place) =>
              api.workspace.create({
                ...place,
                files: namedFiles({ ...range.files, 'range.yaml': text }, place.name),
              })
            }
          />
        </>
      )}
    </>
  );
}
