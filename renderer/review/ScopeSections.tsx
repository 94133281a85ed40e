import type { ReactNode } from 'react';
import { asObject, asText } from '../../core/format/journal/entry.ts';
import { Section } from '../ui/index.ts';

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

function pairsOf(value: unknown): string[] {
  return Object.entries(asObject(value)).map(
    ([key, item]) => `${key}: ${Array.isArray(item) ? item.map(asText).join(', ') : asText(item)}`,
  );
}

export function ListSection({ title, lines }: { title: string; lines: string[] }): ReactNode {
  if (lines.length === 0) return null;
  return (
    <Section title={title}>
      <ul className="scope-list mono">
        {[...new Set(lines)].map((line) => (
          <li key={line}>{line}</li>
        ))}
      </ul>
    </Section>
  );
}

/** A recorded scope. It may come from anyone's vault, so no shape is taken for granted. */
export function ScopeSections({ scope }: { scope: unknown }): ReactNode {
  const { manifest, tiered, plan } = asObject(scope);
  const { links, targets, agent_budget, evidence } = asObject(manifest);
  const lists = {
    Links: listOf(links)
      .map(asObject)
      .map(({ from, to, ports }) => `${asText(from)} → ${asText(to)}:${listOf(ports).map(asText)}`),
    'Needs approval': listOf(tiered).map(asText),
    Targets: pairsOf(targets),
    Budget: pairsOf(agent_budget),
    Keeping: pairsOf(evidence),
    Networks: listOf(asObject(plan).networks)
      .map(asObject)
      .map(({ name, cidr, mode }) => [name, cidr, mode].map(asText).join(' ')),
  };
  return Object.entries(lists).map(([title, lines]) => (
    <ListSection key={title} title={title} lines={lines} />
  ));
}
