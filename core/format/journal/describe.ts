/** Journal entries as rows for people. */
import { asObject, asText, type Entry, eventOf, OWN_ORIGIN } from './entry.ts';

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
  /** It is the start of a command whose result has a row of its own. */
  isSuperseded?: boolean;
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
    case 'stop': {
      const sealed = data.binding ? 'its own record was sealed' : '';
      const words = [asText(data.why), sealed].filter(Boolean).join('; ');
      return [words, data.collected === false ? 'not collected' : ''];
    }
    case 'restart':
      return ['its files were kept', ''];
    case 'exec_start':
      return [asText(data.command), 'no result'];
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
    case 'teardown': {
      const removed = listOf(data.removed).map(asText).join(', ');
      const lost = listOf(data.uncollected).map(asText).join(', ');
      if (lost) return [`${removed}; files of ${lost} were not collected`, 'not collected'];
      return [removed, data.collected_first ? 'collected first' : ''];
    }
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
    case 'damaged':
      return [asText(data.line), 'unreadable'];
    default:
      return kind === 'lifecycle' ? eventWords(data) : [asText(data), ''];
  }
}

function entryRow(entry: Entry, position: number): EntryRow {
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

/** A row for each entry. A decision is shown with the command that was asked for. */
export function entryRows(entries: Entry[]): EntryRow[] {
  const requests = new Map<unknown, Pick<Entry['data'], 'clone' | 'command'>>();
  const results = new Map(
    entries.flatMap(({ kind, data, seq }) => (kind === 'exec' ? [[data.start_seq, seq]] : [])),
  );
  return entries.map((entry, index) => {
    const { kind, data, seq } = entry;
    if (kind === 'approval' && data.state === 'requested')
      requests.set(data.request_id, { clone: data.clone, command: data.command });
    const request = kind === 'approval' && requests.get(data.request_id);
    const row = entryRow(request ? { ...entry, data: { ...request, ...data } } : entry, index + 1);
    const result = eventOf(entry) === 'exec_start' && results.get(seq);
    return result ? { ...row, outcome: `result at ${result}`, isSuperseded: true } : row;
  });
}
