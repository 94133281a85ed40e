import { type ReactNode, useCallback, useEffect, useState } from 'react';
import type { Failure } from '../../../core/base/errors.ts';
import { formatCount } from '../../../core/base/quantities.ts';
import { failureOf } from '../../../core/base/remote-failure.ts';
import type { ImportedRange } from '../../../core/model/import/import-topology.ts';
import { api } from '../../api/client.ts';
import { Button, baseName, FailureNotice, Spinner } from '../../ui/index.ts';
import { CreateForm } from './CreateForm.tsx';
import { ImportWarnings } from './ImportWarnings.tsx';
import { Preview } from './Preview.tsx';

function summaryOf({ format, guests, files }: ImportedRange): string {
  const [source, part] =
    format === 'compose' ? ['Compose project', 'service'] : ['containerlab topology', 'node'];
  const copy = files.length > 0 ? ', with a copy of the files that it mounts or builds from' : '';
  const parts = formatCount(Object.keys(guests).length, part);
  return `This ${source} of ${parts} becomes a new range${copy}. The original is left as it is.`;
}

function Profiles(props: { all: string[]; on: string[]; onChange(on: string[]): void }): ReactNode {
  const { all, on, onChange } = props;
  if (all.length === 0) return null;
  return (
    <fieldset className="import-profiles">
      <legend>Profiles</legend>
      {all.map((name) => (
        <label key={name}>
          <input
            type="checkbox"
            checked={on.includes(name)}
            onChange={({ target }) =>
              onChange(target.checked ? [...on, name] : on.filter((other) => other !== name))
            }
          />
          {name}
        </label>
      ))}
    </fieldset>
  );
}

export default function ImportRange({ path }: { path: string }): ReactNode {
  // Null until one is chosen, so that those in the project's .env stand.
  const [profiles, setProfiles] = useState<string[] | null>(null);
  const [{ imported, failure }, setRead] = useState<{
    imported?: ImportedRange;
    failure?: Failure;
  }>({});
  const read = useCallback(() => {
    let isWanted = true;
    api.imports.preview({ path, profiles }).then(
      (result) => isWanted && setRead({ imported: result }),
      (error) => isWanted && setRead({ failure: failureOf(error) }),
    );
    return () => {
      isWanted = false;
    };
  }, [path, profiles]);
  useEffect(read, [read]);
  return (
    <div className="scroll">
      <div className="start">
        <h1>Import {baseName(path)}</h1>
        {!imported && !failure && <Spinner />}
        {failure && (
          <>
            <FailureNotice failure={failure} />
            <div>
              <Button onClick={read}>Read it again</Button>
            </div>
          </>
        )}
        {imported && (
          <>
            <p className="muted">{summaryOf(imported)}</p>
            <Preview text={imported.yaml} studio={imported.studio_yaml ?? ''} />
            <Profiles
              all={imported.profiles.all}
              on={profiles ?? imported.profiles.on}
              onChange={setProfiles}
            />
            <CreateForm
              key={path}
              suggestedName={imported.name}
              create={(place) => api.imports.create({ path, profiles, ...place })}
            />
            {imported.lacks_files && (
              <p className="form-problem">
                Some files that it names are not beside it. If you dropped the file alone, drop its
                whole folder instead.
              </p>
            )}
            <ImportWarnings warnings={imported.warnings} />
          </>
        )}
      </div>
    </div>
  );
}
