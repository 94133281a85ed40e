import { Package, Plus } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import type { Loc } from '../../../core/model/definition/diagnostics.ts';
import { valueAt } from '../../../core/model/definition/yaml-source.ts';
import { listAt } from '../../../core/model/edit/change.ts';
import { textAt } from '../../../core/model/edit/outline.ts';
import { api } from '../../api/client.ts';
import { IconButton, toastFailure } from '../../ui/index.ts';
import { type Choice, Chooser } from '../Chooser.tsx';
import { changeRange } from '../state/editing.ts';
import { showFile } from '../state/files.ts';
import { useDesign } from '../state/store.ts';
import { addRecipe } from './add-recipe.ts';
import { FieldProblems, FormGroup, TextInput, useWrittenFile } from './controls.tsx';
import { FoldedItem } from './ListItems.tsx';
import { ScalarField } from './ScalarField.tsx';
import { schemaAt } from './schema.ts';

type Recipe = Awaited<ReturnType<typeof api.workspace.recipes>>[number];

/** Read again after each save, since that may have changed a recipe's inputs. */
function useRecipes(): Recipe[] | undefined {
  const folder = useDesign((state) => state.range.folder);
  const [recipes, setRecipes] = useState<Recipe[]>();
  useEffect(() => {
    const load = (): void => void api.workspace.recipes({ folder }).then(setRecipes, toastFailure);
    load();
    return useDesign.subscribe((now, before) => now.saved !== before.saved && load());
  }, [folder]);
  return recipes;
}

const MOST_FILES_OFFERED = 8;

function RecipeFiles({ name }: { name: string }): ReactNode {
  const folder = `recipes/${name}/`;
  const files = useDesign((state) => state.listing.files).filter((file) => file.startsWith(folder));
  return files.slice(0, MOST_FILES_OFFERED).map((file) => (
    <button
      key={file}
      type="button"
      className="link form-offer"
      onClick={() => void showFile(file)}
    >
      Open {file.slice(folder.length)}
    </button>
  ));
}

function Step({
  loc,
  recipe,
  isListed,
}: {
  loc: Loc;
  recipe: Recipe | undefined;
  isListed: boolean;
}): ReactNode {
  const written = useDesign((state) => state.analysis.outline.written);
  const vars = [...loc, 'vars'];
  const inputs = recipe?.inputs ?? {};
  const names = [
    ...new Set([...Object.keys(inputs), ...Object.keys(valueAt(written, vars) ?? {})]),
  ];
  return (
    <>
      {recipe && <small className="muted">{recipe.description}</small>}
      {isListed && !recipe && (
        <small className="form-problem" data-severity="warning">
          No such recipe is in this range's recipes/ folder, the cache or the shipped ones.
        </small>
      )}
      <ScalarField loc={[...loc, 'recipe']} isRequired />
      <ScalarField
        loc={[...loc, 'version']}
        placeholder={recipe && `any (now ${recipe.version})`}
      />
      {names.map((name) => {
        const input = inputs[name];
        const description = input || !recipe ? input?.description : 'The recipe has no such input.';
        return (
          <ScalarField
            key={name}
            loc={[...vars, name]}
            description={description}
            placeholder={input && String(input.default ?? 'required')}
          />
        );
      })}
      {!recipe && (
        <TextInput
          label="Add an input"
          placeholder="add an input…"
          value=""
          onCommit={(name) => changeRange({ op: 'set', loc: [...vars, name], value: '' })}
        />
      )}
      <RecipeFiles name={textAt(written, [...loc, 'recipe']) ?? ''} />
    </>
  );
}

export function RecipeSteps({ loc }: { loc: Loc }): ReactNode {
  const steps = listAt(useWrittenFile(loc), loc);
  const recipes = useRecipes();
  const [isChoosing, setChoosing] = useState(false);
  const [added, setAdded] = useState<number>();
  const choices = (recipes ?? []).map((recipe): Choice => {
    const { name, description, inputs } = recipe;
    const takes = Object.keys(inputs).join(', ');
    return {
      name,
      icon: Package,
      detail: takes ? `${description} Takes ${takes}.` : description,
      choose: () => {
        setAdded(steps.length);
        addRecipe(loc, recipe);
      },
    };
  });
  return (
    <FormGroup
      name="recipes"
      description={schemaAt(loc).description}
      actions={<IconButton icon={Plus} label="Add a recipe" onClick={() => setChoosing(true)} />}
    >
      {steps.map((step, index) => {
        const name = textAt(step, ['recipe']) ?? '';
        const recipe = recipes?.find((known) => known.name === name);
        return (
          <FoldedItem
            // biome-ignore lint/suspicious/noArrayIndexKey: a recipe may run twice.
            key={index}
            loc={[...loc, index]}
            name={name}
            detail={recipe?.origin ?? ''}
            count={steps.length}
            startsOpen={index === added}
          >
            <Step loc={[...loc, index]} recipe={recipe} isListed={Boolean(recipes)} />
          </FoldedItem>
        );
      })}
      <FieldProblems loc={loc} />
      {isChoosing && (
        <Chooser title="Add a recipe" choices={choices} onClose={() => setChoosing(false)} />
      )}
    </FormGroup>
  );
}
