/** Journal entries as rows for people. */
import { asObject, asText, type Entry, OWN_ORIGIN } from './entry.ts';

const MAX_TEXT = 400;

export interface EntryRow {
  /** Its place in the file, from 1. In a sound journal that is its `seq`. */
  position: number;
  ts: string;
  /** The kind, or for a lifecycle entry its event. */
  label: string;
  clone: string | null;
  text: string;
  outcome: string;
  items: Record<string, string>;
  hash: string;
}

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

function linksText(links: unknown): string {
  return listOf(links)
    .map(asObject)
    .map(({ src, dst, ports }) => `${asText(src)} → ${asText(dst)}:${listOf(ports).map(asText)}`)
    .join(', ');
}

function eventWords({ event, ...data }: Entry['data']): [string, string] {
  switch (event) {
    case 'provision':
      return [Object.keys(asObject(data.created)).join(', ') || 'nothing new', ''];
    case 'start':
      return [asText(data.image), ''];
    case 'stop':
      return [data.binding ? 'its own record was sealed' : '', ''];
    case 'shell':
      return [`opened as ${asText(data.user)}`, ''];
    case 'connect':
    case 'disconnect':
      return [linksText(data.links), asText(data.why)];
    case 'arm':
      return [
        listOf(data.agents)
          .map((agent) => asText(asObject(agent).name))
          .join(', '),
        '',
      ];
    case 'collect': {
      const skipped = listOf(data.skipped).length;
      return [
        `${asText(data.new)} new, ${asText(data.unchanged)} unchanged`,
        skipped ? `${skipped} skipped` : '',
      ];
    }
    case 'seal':
      return [asText(data.vault), `${asText(data.entries)} entries`];
    case 'teardown':
      return [
        listOf(data.removed).map(asText).join(', '),
        data.collected_first ? 'collected first' : '',
      ];
    case 'refused':
      return [asText(data.command), asText(data.why)];
    default:
      return [asText(data), ''];
  }
}

function entryWords({ kind, data }: Entry): [string, string] {
  switch (kind) {
    case 'exec': {
      const cutShort = data.timed_out ? 'timed out' : data.error && 'cut short';
      return [asText(data.command), asText(cutShort || `exit ${asText(data.exit_code)}`)];
    }
    case 'artifact':
      return [asText(data.path), `${asText(data.size)} B`];
    case 'ground_truth':
      return [asText(data.url), data.error ? 'failed' : `HTTP ${asText(data.status)}`];
    case 'approval': {
      const by = data.by ? ` by ${asText(data.by)}` : '';
      return [
        asText(data.command ?? `request ${asText(data.request_id)}`),
        asText(data.state) + by,
      ];
    }
    default:
      return kind === 'lifecycle' ? eventWords(data) : [asText(data), ''];
  }
}

export function entryRow(entry: Entry, position: number): EntryRow {
  const { kind, data, ts, items, hash } = entry;
  const cut = (text: string): string =>
    text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT)}…` : text;
  const [text, outcome] = entryWords(entry);
  const isCollected = kind === 'artifact' && data.origin !== OWN_ORIGIN;
  const label = kind === 'lifecycle' ? asText(data.event) : isCollected ? 'file' : kind;
  const clone = entry.clone ?? (asText(data.clone) || null);
  return {
    position,
    ts,
    label: cut(label),
    clone,
    text: cut(text),
    outcome: cut(outcome),
    items,
    hash,
  };
}

/** Rows for the entries from index `start` up to `end`. */
export function entryRows(entries: Entry[], start = 0, end = entries.length): EntryRow[] {
  return entries.slice(start, end).map((entry, index) => entryRow(entry, start + index + 1));
}
