import { flushSync } from 'react-dom';
import { createRoot } from 'react-dom/client';
import { token } from '../theme/theme.ts';
import type { Size } from './geometry.ts';
import { frameOf, type Scene, StillPicture } from './StillPicture.tsx';
import shapesCss from './shapes.css?inline';

/** The shapes of the canvas as one self-contained file, in the present theme. */
export function toSvg(scene: Scene): Size & { text: string } {
  const frame = frameOf(scene);
  const holder = document.createElement('div');
  const root = createRoot(holder);
  flushSync(() =>
    root.render(
      <StillPicture {...scene}>
        <style>{shapesCss.replace(/var\((--[\w-]+)\)/g, (_, name) => token(name))}</style>
        <rect className="shape-ground" {...frame} />
      </StillPicture>,
    ),
  );
  const text = new XMLSerializer().serializeToString(holder.firstChild as Node);
  root.unmount();
  return { text, ...frame };
}
