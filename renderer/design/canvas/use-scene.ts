import { useMemo } from 'react';
import { nodeHolding, textAt } from '../../../core/model/edit/outline.ts';
import { policyFlows, routeArrows } from '../../topology/arrows.ts';
import { layOut } from '../../topology/layout.ts';
import type { Decorations, Problems } from '../../topology/nodes.ts';
import type { Scene } from '../../topology/StillPicture.tsx';
import { latestShell } from '../path/latest-shell.ts';
import { outcomesOf } from '../path/outcomes.ts';
import { domainDrawing, pathOverlay } from '../path/overlay.ts';
import { useProof } from '../path/use-proof.ts';
import { pivotOverlay, reachOrigin, reachOverlay } from '../reach/overlay.ts';
import type { Analysis } from '../state/analysis.ts';
import type { Problem } from '../state/problem.ts';
import { useDesign } from '../state/store.ts';

const MOST_MARKED = 200;

function problemsByNode(analysis: Analysis): Map<string, Problems> {
  const byNode = new Map<string, Problems>();
  for (const problem of analysis.problems
    .filter(({ role }) => role !== 'collectors' && role !== 'script')
    .slice(0, MOST_MARKED)) {
    const name = nameOfNodeWith(problem, analysis);
    if (name === undefined) continue;
    const { severity = problem.severity, messages = [] } = byNode.get(name) ?? {};
    byNode.set(name, {
      severity: severity === 'error' ? severity : problem.severity,
      messages: [...messages, problem.message],
    });
  }
  return byNode;
}

/** A syntax error has no location in the data, so it goes to the nearest node named above it. */
function nameOfNodeWith(
  { role, loc, offset }: Problem,
  { outline, isReadable, texts, challenges, studio }: Analysis,
): string | undefined {
  if (role === 'challenges') return textAt(challenges.source.value, [...loc.slice(0, 4), 'host']);
  if (role === 'studio' && loc[0] === 'path') return studio?.path?.steps[Number(loc[2])]?.to;
  if (role === 'studio') return loc[0] === 'containers' ? textAt(loc, [1]) : undefined;
  if (isReadable) return nodeHolding(outline, loc)?.name;
  const section =
    texts.range
      .slice(0, texts.range.indexOf('\n', offset) + 1 || undefined)
      .split(/^(?=\w+:)/m)
      .at(-1) ?? '';
  if (section.startsWith('attacker')) return outline.foothold;
  const named = [...section.matchAll(/\bname: ["']?([\w.-]+)/g)].map(([, name = '']) => name);
  return named.findLast((name) => section.startsWith(String(outline.nodes.get(name)?.loc[0])));
}

/** Everything that the canvas draws, derived from the store. */
export function useScene(): Decorations & Scene & { caption?: string } {
  const analysis = useDesign((state) => state.analysis);
  const names = useDesign((state) => state.selection.names);
  const traced = useDesign((state) => state.tracedPath);
  const showsReach = useDesign((state) => state.showsReach);
  const showsPath = useDesign((state) => state.panel === 'path');
  const reached = useDesign(latestShell);
  const proof = useProof();
  const { picture, studio } = analysis;
  const positions = studio?.positions;
  const layout = useMemo(() => layOut(picture, positions), [picture, positions]);
  const selected = useMemo(() => new Set(names), [names]);
  const problems = useMemo(() => problemsByNode(analysis), [analysis]);
  const overlay = useMemo(() => {
    if (traced) return pivotOverlay(analysis, traced);
    if (showsReach) return reachOverlay(analysis, reachOrigin(analysis, names));
    if (!showsPath) return undefined;
    return pathOverlay(
      analysis.path,
      outcomesOf(analysis.path, analysis.studio?.path?.challenge, proof),
      reached,
    );
  }, [analysis, traced, showsReach, showsPath, proof, names, reached]);
  const domain = useMemo(() => domainDrawing(analysis.outline), [analysis.outline]);
  const arrows = useMemo(() => {
    const sources = overlay?.sources;
    const flows = overlay?.flows ?? [
      ...policyFlows(layout, sources ?? selected),
      ...(overlay ? [] : domain.flows),
    ];
    return routeArrows(layout, sources ? flows.filter(({ from }) => sources.has(from)) : flows);
  }, [layout, overlay, selected, domain]);
  const marks = overlay?.marks ?? (domain.marks.size > 0 ? domain.marks : undefined);
  return { layout, arrows, selected, problems, marks, caption: overlay?.caption };
}
