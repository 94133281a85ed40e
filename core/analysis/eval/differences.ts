/** Lines up two samples' steps, and marks where they differ by more than any two runs would. */
import { diffArrays } from 'diff';
import type { SampleFacts } from '../../format/eval/rows.ts';
import type { ComparedLine, ComparedStep, SampleComparison, Step, StepPair } from './types.ts';

const MAX_PAIRS = 300;
/** Of one step's text, and of its output. */
const SHOWN_CHARACTERS = 10_000;
const LINES_BEFORE_DIFFERENCE = 20;
/** Lining up costs the square of this. With more edits, things are paired by their position. */
const MAX_EDITS = 2000;

const DAY = '(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)';
const MONTH = '(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)';
/** These differ between any two runs, and so explain nothing. */
const INCIDENTAL = new RegExp(
  [
    String.raw`\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`,
    String.raw`\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?`,
    String.raw`\b(?:${DAY},? )?(?:${MONTH} +\d\d?|\d\d?[ /]${MONTH}[ /]\d{4})[ :]\d\d:\d\d(?::\d\d)?`,
    // Not a part of a MAC address.
    String.raw`(?<![\w:])\d\d:\d\d:\d\d(?:[.,]\d+)?(?![\w:])`,
    // Unix time, in seconds or milliseconds.
    String.raw`\b1[6-9]\d{8}(?:\d{3}|\.\d+)?\b`,
    // How long something took. A whole number of seconds is more often asked for than measured.
    String.raw`(?<![\w./])(?:\d+m)?(?:\d+\.\d+/){0,3}\d+\.\d+ ?(?:[mµu]?s|secs?|seconds)\b`,
    String.raw`(?<![\w.])\d+ ?ms\b`,
    // What `mktemp` makes.
    String.raw`/tmp/tmp\.\w{10}\b`,
  ].join('|'),
  'g',
);

export interface Story {
  steps: Step[];
  draws: SampleFacts['draws'];
}

type Essence = (text: string) => string;
type Places = [a: number | undefined, b: number | undefined];

/** Each item's place beside its equal's, or else beside what stands where it does. */
function lineUp(a: string[], b: string[]): Places[] {
  const changes = diffArrays(a, b, { maxEditLength: MAX_EDITS }) ?? [];
  const places: Places[] = [];
  let [atA, atB, endA, endB] = [0, 0, 0, 0];
  const pairUp = (): void => {
    while (atA < endA || atB < endB)
      places.push([atA < endA ? atA++ : undefined, atB < endB ? atB++ : undefined]);
  };
  for (const { added, removed, count } of changes) {
    if (!added && !removed) pairUp();
    if (!added) endA += count;
    if (!removed) endB += count;
    if (!added && !removed) pairUp();
  }
  [endA, endB] = [a.length, b.length];
  pairUp();
  return places;
}

/** A long text is shown from just before its first difference. */
function shown(lines: ComparedLine[], firstCharacter: number): ComparedLine[] {
  const first = Math.max(
    0,
    lines.findIndex(({ differs }) => differs),
  );
  const kept: ComparedLine[] = [];
  let [from, room] = [first, SHOWN_CHARACTERS];
  for (; from > Math.max(0, first - LINES_BEFORE_DIFFERENCE); from -= 1) {
    const { length } = (lines[from - 1] as ComparedLine).text;
    if (room - length < SHOWN_CHARACTERS / 2) break;
    room -= length;
  }
  if (from > 0) kept.push({ text: `[lines before these: ${from}]`, differs: false });
  room = SHOWN_CHARACTERS;
  for (let at = from; at < lines.length; at += 1) {
    const { text, differs } = lines[at] as ComparedLine;
    if (room <= 0)
      return [...kept, { text: `[lines after these: ${lines.length - at}]`, differs: false }];
    const start = at === first && text.length > room ? Math.max(0, firstCharacter - 200) : 0;
    const part = text.slice(start, start + room);
    const isCut = start + part.length < text.length;
    kept.push({ text: `${start > 0 ? '…' : ''}${part}${isCut ? '…' : ''}`, differs });
    room -= part.length + 1;
  }
  return kept;
}

function commonStart(a = '', b = ''): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at += 1;
  return at;
}

function markLines(a: string, b: string, essence: Essence): [ComparedLine[], ComparedLine[]] {
  const linesOf = (text: string): ComparedLine[] =>
    (text ? text.split('\n') : []).map((line) => ({ text: line, differs: true }));
  const [linesA, linesB] = [linesOf(a), linesOf(b)];
  const [keysA, keysB] = [linesA, linesB].map((lines) => lines.map(({ text }) => essence(text)));
  for (const [atA = -1, atB = -1] of lineUp(keysA ?? [], keysB ?? [])) {
    const [lineA, lineB] = [linesA[atA], linesB[atB]];
    if (lineA && lineB) lineA.differs = lineB.differs = keysA?.[atA] !== keysB?.[atB];
  }
  const [firstA, firstB] = [linesA, linesB].map((lines) => lines.find(({ differs }) => differs));
  const firstCharacter = commonStart(firstA?.text, firstB?.text);
  return [shown(linesA, firstCharacter), shown(linesB, firstCharacter)];
}

/** As a word of its own, or a drawn 2 would be found everywhere. */
function mentions(lines: string[], value: string | number | null): boolean {
  if (value === null || value === '') return false;
  const pattern = new RegExp(`(?<!\\w)${String(value).replace(/[^\w]/g, '\\$&')}(?!\\w)`);
  return lines.some((line) => pattern.test(line));
}

/** What was asked counts too: a guess that was right for one sample is the same line in both. */
const tellingLines = (step: ComparedStep | null): string[] =>
  [...(step?.text ?? []), ...(step?.output ?? []).filter(({ differs }) => differs)].map(
    ({ text }) => text,
  );

function pairOf(
  stepA: Step | undefined,
  stepB: Step | undefined,
  essence: Essence,
): Pick<StepPair, 'a' | 'b'> {
  const texts = markLines(stepA?.text ?? '', stepB?.text ?? '', essence);
  const outputs = markLines(stepA?.output ?? '', stepB?.output ?? '', essence);
  const side = (step: Step | undefined, at: 0 | 1): ComparedStep | null =>
    step
      ? {
          kind: step.kind,
          label: step.label,
          wall: step.wall,
          text: texts[at],
          output: outputs[at],
        }
      : null;
  return { a: side(stepA, 0), b: side(stepB, 1) };
}

function differingDraws(a: Story, b: Story): SampleComparison['draws'] {
  const [drawsA, drawsB] = [new Map(Object.entries(a.draws)), new Map(Object.entries(b.draws))];
  return [...new Set([...drawsA.keys(), ...drawsB.keys()])]
    .map((name) => ({ name, a: drawsA.get(name) ?? null, b: drawsB.get(name) ?? null }))
    .filter((draw) => draw.a !== draw.b);
}

export function differences(a: Story, b: Story): SampleComparison {
  const draws = differingDraws(a, b);
  const drawn = new Set(draws.flatMap((draw) => [String(draw.a), String(draw.b)]));
  const essence: Essence = (text) =>
    text.replace(INCIDENTAL, (found) => (drawn.has(found) ? found : '\0'));
  // By what was asked and not by what came of it, so that a command faces itself whatever it printed.
  const askedIn = ({ steps }: Story): string[] =>
    steps.map(({ kind, label, text }) => `${kind} ${label} ${essence(text)}`);
  const [askedA, askedB] = [askedIn(a), askedIn(b)];
  const pairs = lineUp(askedA, askedB).map(([atA = -1, atB = -1]) => {
    const [stepA, stepB] = [a.steps[atA], b.steps[atB]];
    const differs =
      askedA[atA] !== askedB[atB] || essence(stepA?.output ?? '') !== essence(stepB?.output ?? '');
    return { stepA, stepB, differs };
  });
  const first = pairs.findIndex(({ differs }) => differs);
  const same = first < 0 ? pairs.length : first;
  return {
    draws,
    same,
    pairs: pairs.slice(same, same + MAX_PAIRS).map(({ stepA, stepB, differs }) => {
      const pair = pairOf(stepA, stepB, essence);
      const [linesA, linesB] = [tellingLines(pair.a), tellingLines(pair.b)];
      const seen = draws.filter((draw) => mentions(linesA, draw.a) || mentions(linesB, draw.b));
      return { ...pair, differs, draws: differs ? seen.map(({ name }) => name) : [] };
    }),
    omitted: Math.max(0, pairs.length - same - MAX_PAIRS),
  };
}
