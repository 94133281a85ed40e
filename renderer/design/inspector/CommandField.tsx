import type { ReactNode } from 'react';
import type { Loc } from '../../../core/model/definition/diagnostics.ts';
import { valueAt } from '../../../core/model/definition/yaml-source.ts';
import { assignment } from '../../../core/model/edit/change.ts';
import { joinWords, splitWords } from '../../../core/model/edit/command-line.ts';
import { toastFailure } from '../../ui/index.ts';
import { changeFile } from '../state/editing.ts';
import { FieldProblems, FormRow, TextInput, useWrittenFile } from './controls.tsx';
import { schemaAt } from './schema.ts';

export interface KeyFieldProps {
  loc: Loc;
  isRequired: boolean;
  autoFocus: boolean;
}

/** A list of arguments, edited as the line that one would type in a shell. */
export function CommandField({ loc, isRequired, autoFocus }: KeyFieldProps): ReactNode {
  const written = valueAt(useWrittenFile(loc), loc);
  const name = String(loc.at(-1));
  const line = Array.isArray(written) ? joinWords(written.map(String)) : String(written ?? '');

  function commit(text: string): boolean {
    try {
      return changeFile(assignment(loc, text.trim() || isRequired ? splitWords(text) : undefined));
    } catch (error) {
      toastFailure(error);
      return false;
    }
  }

  return (
    <FormRow name={name} description={schemaAt(loc).description} isWide>
      <TextInput
        label={name}
        value={line}
        placeholder={isRequired ? '' : "the image's own"}
        shape="code"
        autoFocus={autoFocus}
        onCommit={commit}
      />
      <FieldProblems loc={loc} deep />
    </FormRow>
  );
}
