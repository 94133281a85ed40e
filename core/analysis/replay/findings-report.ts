import { basename } from 'node:path';
import type { Citation } from '../citation.ts';
import type { Story } from '../story/types.ts';
import { attemptText } from '../story/words.ts';
import type { CheckedFile } from './checked-file.ts';
import { readFindings } from './findings.ts';
import type { Summary } from './types.ts';

const STYLE = `
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 60rem; margin: 3rem auto; padding: 0 1.5rem }
h1, h2 { margin: 0 0 .25rem; line-height: 1.25 } h2 { font-size: 1.1rem }
section { margin-top: 1.5rem; padding-top: 1.5rem; border-top: 1px solid #8884; break-inside: avoid }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .15rem 1rem; font-size: .85rem }
dt { opacity: .75 } dd { margin: 0; font-family: ui-monospace, monospace; overflow-wrap: anywhere }
p { white-space: pre-wrap } img { max-width: 100%; margin-top: 1rem; border-radius: 6px }
li { margin-top: .6rem; overflow-wrap: anywhere; break-inside: avoid } small { display: block; opacity: .75 }
small code { font-size: .7rem } .story { break-inside: auto }
pre { padding: .75rem 1rem; border-radius: 6px; background: #8882; font-size: .8rem; white-space: pre-wrap; overflow-wrap: anywhere }`;

const escaped = (text: string): string =>
  text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

function facts(rows: Record<string, string | undefined>): string {
  const known = Object.entries(rows).flatMap(([name, value]) =>
    value ? [`<dt>${name}</dt><dd>${escaped(value)}</dd>`] : [],
  );
  return `<dl>${known.join('')}</dl>`;
}

type Cited = Omit<Citation, 'verified'>;
type Illustrated = Story & { picture?: string };

const keyOf = (one?: Cited): string => [one?.writer, one?.stream, one?.seq, one?.sha256].join(' ');

/** They are read again, since the report says that the record holds them. */
async function soundAmong(
  cited: (Cited | undefined)[],
  chunks: ReadonlyMap<Citation, CheckedFile>,
): Promise<Set<string>> {
  const wanted = new Set(cited.map(keyOf));
  const sound = new Set<string>();
  for (const [citation, chunk] of chunks) {
    if (!citation.verified || !wanted.has(keyOf(citation))) continue;
    await chunk.verify();
    sound.add(keyOf(citation));
  }
  return sound;
}

/** The picture is an image, in which no script runs and from which nothing is fetched. */
function storySection(
  { goal, steps, attempts, unknowns, picture }: Illustrated,
  start: number,
  sound: Set<string>,
): string {
  const chunkLine = (one: Citation): string =>
    `<small><code>${escaped(`${one.stream}#${one.seq} ${one.sha256}`)}</code> ${sound.has(keyOf(one)) ? 'verified' : 'UNVERIFIED'}</small>`;
  const items = steps.map(({ wall, guest, text, basis, doubt, cites }) => {
    const about = [`${(wall - start).toFixed(3)} s`, guest, basis, doubt]
      .filter(Boolean)
      .join(' · ');
    return `<li>${escaped(text)}<small>${escaped(about)}</small>${cites.map(chunkLine).join('')}</li>`;
  });
  const image =
    picture &&
    `<img alt="The path on the topology" src="data:image/svg+xml;base64,${Buffer.from(picture).toString('base64')}">`;
  const notes = [...attempts.map(attemptText), ...unknowns].map(
    (note) => `<p>${escaped(note)}</p>`,
  );
  return `<section class="story"><h2>The story of ${escaped(goal)}</h2>${image ?? ''}
<ol>${items.join('\n')}</ol>${notes.join('')}</section>`;
}

/** One page with no script and no outside request. */
export async function findingsReport(
  summary: Summary,
  chunks: ReadonlyMap<Citation, CheckedFile>,
  stories: Illustrated[],
): Promise<string> {
  const findings = await readFindings(summary.notebook);
  const inStories = stories.flatMap(({ steps }) => steps.flatMap(({ cites }) => cites));
  const sound = await soundAmong(
    [...findings.map(({ citation }) => citation), ...inStories],
    chunks,
  );
  const { location, start, end, dated, badges, verdict, tolerance, lanes, notices } = summary;
  const date = (wall: number): string | undefined =>
    dated ? new Date(wall * 1000).toISOString() : undefined;
  const title = escaped(`Findings in ${basename(location)}`);
  const gaps = lanes.flatMap(({ id, gaps }) =>
    gaps.map(({ from, cause }) => `${id} at ${(from - start).toFixed(3)} s: ${cause}`),
  );
  const sections = findings.map((finding, place) => {
    const { wall, title, note, quote, citation } = finding;
    const standing = sound.has(keyOf(citation))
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
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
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
${stories.map((story) => storySection(story, start, sound)).join('\n')}
</html>
`;
}
