import { type ReactNode, useMemo } from 'react';
import { policyFlows, routeArrows } from '../../topology/arrows.ts';
import { layOut } from '../../topology/layout.ts';
import { StillPicture } from '../../topology/StillPicture.tsx';
import { analyse } from '../state/analysis.ts';

/** The picture of a definition that is not on disk yet, scaled to fit its parent. */
export function Preview({ text, studio = '' }: { text: string; studio?: string }): ReactNode {
  const scene = useMemo(() => {
    const { picture } = analyse(
      { range: text, challenges: '', collectors: '', studio },
      undefined,
      true,
    );
    const layout = layOut(picture);
    return { layout, arrows: routeArrows(layout, policyFlows(layout, new Set())) };
  }, [text, studio]);
  return (
    <div className="preview" aria-hidden>
      <StillPicture {...scene} />
    </div>
  );
}
