import { basename } from 'node:path';
import type { Finding } from '../../format/findings.ts';
import type { Summary } from './types.ts';

const STYLE = `
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 60rem; margin: 3rem auto; padding: 0 1.5rem }
h1, h2 { margin: 0 0 .25rem; line-height: 1.25 } h2 { font-size: 1.1rem }
section { margin-top: 1.5rem; padding-top: 1.5rem; border-top: 1px solid #8884; break-inside: avoid }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .15rem 1rem; font-size: .85rem }
dt { opacity: .75 } dd { margin: 0; font-family: ui-monospace, monospace; overflow-wrap: anywhere }
p { white-space: pre-wrap }
pre { padding: .75rem 1rem; border-radius: 6px; background: #8882; font-size: .8rem; overflow-x: auto }`;

const escaped = (text: string): string =>
  text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

function facts(rows: Record<string, string | undefined>): string {
  const known = Object.entries(rows).flatMap(([name, value]) =>
    value ? [`<dt>${name}</dt><dd>${escaped(value)}</dd>`] : [],
  );
  return `<dl>${known.join('')}</dl>`;
}

/** One page with no script and no outside request. `verifies` checks a citation against the record as it is now. */
export function findingsReport(
  summary: Summary,
  findings: Finding[],
  verifies: (finding: Finding) => boolean,
): string {
  const { location, start, end, dated, badges, verdict, tolerance, lanes, notices } = summary;
  const date = (wall: number): string | undefined =>
    dated ? new Date(wall * 1000).toISOString() : undefined;
  const title = escaped(`Findings in ${basename(location)}`);
  const gaps = lanes.flatMap(({ id, gaps }) =>
    gaps.map(({ from, cause }) => `${id} at ${(from - start).toFixed(3)} s: ${cause}`),
  );
  const sections = findings.map((finding, place) => {
    const { wall, title, note, quote, citation } = finding;
    const standing = verifies(finding)
      ? 'verified: the record holds this chunk, before any break'
      : 'UNVERIFIED';
    return `<section><h2>${place + 1}. ${escaped(title)}</h2>
${note && `<p>${escaped(note)}</p>`}${quote ? `<pre>${escaped(quote)}</pre>` : ''}
${facts({
  'Time (UTC)': date(wall),
  'From the start': `${(wall - start).toFixed(3)} s`,
  Writer: citation?.writer,
  Stream: citation?.stream,
  Sequence: citation && String(citation.seq),
  'SHA-256': citation?.sha256,
  Chunk: citation ? standing : 'UNVERIFIED: it cites no chunk of a record',
})}</section>`;
  });
  return `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}</title><style>${STYLE}</style>
<h1>${title}</h1>
${facts({
  Verdict: verdict?.sentence ?? 'UNVERIFIED: a loose file is in no chain',
  Badges:
    badges &&
    Object.entries(badges)
      .map((pair) => pair.join(' '))
      .join(', '),
  'Start (UTC)': date(start),
  'End (UTC)': date(end),
  'Clock tolerance': tolerance && `${tolerance.seconds.toFixed(3)} s`,
  Gaps: gaps.join('; '),
  Notices: notices.join(' '),
})}
<p>Titles, notes and quotations are the analyst's. Check them against the chunks that they cite.</p>
${sections.join('\n')}
</html>
`;
}
