import { Container, FileCode } from 'lucide-react';
import type { ReactNode } from 'react';
import { valueAt } from '../../../core/model/definition/yaml-source.ts';
import { IconButton } from '../../ui/index.ts';
import { showFile } from '../state/files.ts';
import { useDesign } from '../state/store.ts';
import { SchemaForm } from './SchemaForm.tsx';

/** A guest's entry under `containers` in range.studio.yaml. */
export function ContainerSection({ name }: { name: string }): ReactNode {
  const { studioSource, picture } = useDesign((state) => state.analysis);
  const file = useDesign((state) => state.range.names.studio);
  const loc = ['containers', name];
  const isReadable = !studioSource.findings.some(({ code }) => code === 'yaml-syntax');
  const isVm = picture.guests.some((guest) => guest.name === name && guest.isVm);
  if (isVm && valueAt(studioSource.value, loc) === undefined) return null;
  const showText = (): void =>
    void showFile(file, studioSource.positionAt(studioSource.spanOf(loc, true).offset));
  return (
    <section className="form form-section" aria-label="Container">
      <div className="form-section-head">
        <Container size={14} aria-hidden />
        <h3 className="spacer">Container</h3>
        <IconButton icon={FileCode} label={`Show in ${file}`} onClick={showText} />
      </div>
      {isReadable ? (
        <SchemaForm loc={loc} />
      ) : (
        <small className="form-problem">Fix the syntax of {file} to edit here.</small>
      )}
    </section>
  );
}
