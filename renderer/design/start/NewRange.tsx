import { Dices, FolderOpen, Import } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { namedFiles, templates } from '../../../core/storage/workspace/templates.ts';
import { api } from '../../api/client.ts';
import { Button, baseName } from '../../ui/index.ts';
import { chooseAndOpen } from '../../window/choose-path.ts';
import { showDesign } from '../../window/navigation.ts';
import { useDesign } from '../state/store.ts';
import { CreateForm } from './CreateForm.tsx';
import { GenerateRange } from './GenerateRange.tsx';
import { Preview } from './Preview.tsx';

export function NewRange(): ReactNode {
  const { definition, folder } = useDesign((state) => state.range);
  const [chosen, setChosen] = useState(templates[0]);
  const [isGenerating, setGenerating] = useState(false);
  if (isGenerating) {
    return (
      <div className="scroll">
        <div className="start">
          <h1>Generate a range</h1>
          <p className="muted">
            A made-up company with an attack path, its goals and its checks. The same seed and size
            give the same range.
          </p>
          <GenerateRange />
          <div className="actions">
            <Button variant="ghost" onClick={() => setGenerating(false)}>
              Back to the templates
            </Button>
          </div>
        </div>
      </div>
    );
  }
  return (
    <div className="scroll">
      <div className="start">
        <h1>New range</h1>
        <p className="muted">Each template runs as it is, and nothing in it reaches outside.</p>
        <div className="templates">
          {templates.map((template) => (
            <button
              key={template.id}
              type="button"
              aria-pressed={template === chosen}
              onClick={() => setChosen(template)}
            >
              <Preview text={template.files['range.yaml']} />
              <strong>{template.title}</strong>
              <span className="muted">{template.summary}</span>
            </button>
          ))}
        </div>
        {chosen && (
          <CreateForm
            create={(place) =>
              api.workspace.create({ ...place, files: namedFiles(chosen.files, place.name) })
            }
            suggestedName="my-range"
          />
        )}
        <h2>Or have one made</h2>
        <div className="actions">
          <Button icon={Dices} onClick={() => setGenerating(true)}>
            Generate a range with an attack path…
          </Button>
        </div>
        <h2>Or start from what you have</h2>
        <p className="muted">
          Drop a range's folder, a Compose project's folder or a containerlab topology anywhere in
          this window.
        </p>
        <div className="actions">
          <Button icon={FolderOpen} onClick={() => void chooseAndOpen('folder')}>
            Open a range…
          </Button>
          <Button icon={Import} onClick={() => void chooseAndOpen('file')}>
            Import a file…
          </Button>
          {definition && (
            <Button variant="ghost" onClick={() => showDesign(definition)}>
              Back to {baseName(folder)}
            </Button>
          )}
        </div>
      </div>
    </div>
  );
}
