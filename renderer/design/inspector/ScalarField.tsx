import type { ReactNode } from 'react';
import type { Loc } from '../../../core/model/definition/diagnostics.ts';
import { valueAt } from '../../../core/model/definition/yaml-source.ts';
import { assignment } from '../../../core/model/edit/change.ts';
import { moveGuest } from '../../../core/model/edit/move-guest.ts';
import { nextFreeAddress, nextFreeSubnet } from '../../../core/model/edit/next-free.ts';
import { setSubnet } from '../../../core/model/edit/node-operations.ts';
import { nodeHolding, textAt } from '../../../core/model/edit/outline.ts';
import type { Analysis } from '../state/analysis.ts';
import { rename } from '../state/canvas-actions.ts';
import { changeFile, perform } from '../state/editing.ts';
import { roleOf, writtenFile } from '../state/form-file.ts';
import { useDesign } from '../state/store.ts';
import { ChoiceInput, FieldProblems, FormRow, TextInput } from './controls.tsx';
import { choicesOf, schemaAt, typedValue } from './schema.ts';
import { namesFor, suggestedForGoal, suggestedImages } from './suggestions.ts';

const PROSE_KEYS = new Set<unknown>(['description', 'note', 'prompt', 'rubric']);

/** How many characters a field shows beside its name, and under it. */
const FITS = { beside: 18, under: 30 };

/** What an address or subnet is when left out, and a free one to use instead. */
function offerFor({ outline, picture }: Analysis, loc: Loc): { automatic?: string; free?: string } {
  if (loc[0] === 'networks' && loc[2] === 'cidr')
    return { free: nextFreeSubnet(outline.networks.map(({ cidr }) => cidr)) };
  if (loc.at(-1) !== 'ip' || loc.at(-3) !== 'interfaces') return {};
  const network = outline.nodes.get(textAt(outline.data, [...loc.slice(0, -1), 'network']) ?? '');
  const guest = nodeHolding(outline, loc);
  if (network?.role !== 'network' || !guest || guest.role === 'network') return {};
  const addresses = new Map(
    picture.guests.map(({ name, interfaces }) => [
      name,
      interfaces.find((i) => i.network === network.name)?.ip,
    ]),
  );
  return {
    automatic: addresses.get(guest.name),
    free: nextFreeAddress(network.cidr, guest.role, new Set(addresses.values())),
  };
}

interface ScalarFieldProps {
  loc: Loc;
  isRequired?: boolean;
  /** For keys that the schema does not describe, such as a recipe's inputs. */
  description?: string;
  placeholder?: string;
  autoFocus?: boolean;
}

export function ScalarField({ loc, isRequired, autoFocus, ...given }: ScalarFieldProps): ReactNode {
  const analysis = useDesign((state) => state.analysis);
  const { outline } = analysis;
  const file = writtenFile(analysis, loc);
  const schema = schemaAt(loc, file);
  const name = String(loc.at(-1));
  const written = textAt(file, loc) ?? '';
  // A field of one line would drop the line breaks of, say, a file's content.
  const isProse = PROSE_KEYS.has(name) || written.includes('\n');
  const choices = choicesOf(schema) ?? namesFor(outline, loc);
  const { automatic, free } = offerFor(analysis, loc);
  const guest = name === 'image' ? nodeHolding(outline, loc)?.name : undefined;
  const implied =
    schema.default ?? analysis.plan?.guests.find((one) => one.name === guest)?.image.name;
  const fallback = given.placeholder ?? (automatic ? `${automatic} (auto)` : String(implied ?? ''));

  function commit(text: string): boolean {
    const node = nodeHolding(outline, loc);
    const isOwnKey = node && loc.length === node.loc.length + 1;
    // A block of text ends in a line break that the field does not show.
    const ended = written.endsWith('\n') ? `${text}\n` : text;
    // A quoted "600" is text on purpose.
    const isQuoted = typeof valueAt(file, loc) === 'string' && loc.at(-2) === 'vars';
    const value = isQuoted ? ended : typedValue(schema, ended);
    if (isOwnKey && name === 'name') return rename(node.name, text);
    if (node && name === 'network')
      return perform(moveGuest(node.name, textAt(outline.data, loc) ?? '', text));
    if (isOwnKey && name === 'cidr') return perform(setSubnet(node.name, text));
    return changeFile(assignment(loc, text === '' && !isRequired ? undefined : value));
  }

  function control(): ReactNode {
    if (schema.type === 'boolean') {
      const checked = valueAt(roleOf(loc) === 'range' ? outline.data : file, loc) === true;
      return (
        <input
          type="checkbox"
          aria-label={name}
          checked={checked}
          onChange={() => changeFile(assignment(loc, !checked))}
        />
      );
    }
    if (choices) {
      const unset = isRequired ? undefined : fallback ? `${fallback} (default)` : 'none';
      return (
        <ChoiceInput
          label={name}
          value={written}
          choices={choices}
          unset={unset}
          onCommit={commit}
        />
      );
    }
    return (
      <TextInput
        label={name}
        value={written.replace(/\n$/, '')}
        placeholder={fallback}
        suggestions={
          name === 'image' ? suggestedImages(outline) : suggestedForGoal(outline, file, loc)
        }
        shape={isProse ? 'prose' : undefined}
        autoFocus={autoFocus}
        onCommit={commit}
      />
    );
  }

  const length = isProse || choices ? 0 : written.length;
  const offer =
    written === '' && automatic
      ? { verb: 'Pin', value: automatic }
      : free && { verb: 'Next free:', value: free };
  return (
    <FormRow
      name={name}
      description={given.description ?? schema.description}
      isWide={isProse || length > FITS.beside}
    >
      {control()}
      {length > FITS.under && <small className="faint mono form-whole">{written}</small>}
      {offer && (
        <button type="button" className="link form-offer" onClick={() => commit(offer.value)}>
          {offer.verb} {offer.value}
        </button>
      )}
      {given.description && <small className="faint">{given.description}</small>}
      <FieldProblems loc={loc} />
    </FormRow>
  );
}
