import { StudioError } from '../../../core/base/errors.ts';
import type { Size } from '../../topology/geometry.ts';
import type { Scene } from '../../topology/StillPicture.tsx';
import { toSvg } from '../../topology/to-svg.tsx';
import { download } from '../../ui/download.ts';

/** Browsers refuse a much larger canvas. */
const LONGEST_PNG_SIDE = 8192;

async function toPng({ text, width, height }: Size & { text: string }): Promise<Blob> {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(text)}`;
  await image.decode();
  const scale = Math.min(2, LONGEST_PNG_SIDE / Math.max(width, height));
  const canvas = Object.assign(document.createElement('canvas'), {
    width: width * scale,
    height: height * scale,
  });
  canvas.getContext('2d')?.drawImage(image, 0, 0, canvas.width, canvas.height);
  const png = await new Promise<Blob | null>((resolve) => canvas.toBlob(resolve));
  if (png) return png;
  throw new StudioError(
    'export-failed',
    'The picture is too large for a PNG.',
    'Export it as SVG instead.',
  );
}

export async function exportPicture(
  scene: Scene,
  name: string,
  format: 'svg' | 'png',
): Promise<void> {
  const svg = toSvg(scene);
  const blob =
    format === 'png' ? await toPng(svg) : new Blob([svg.text], { type: 'image/svg+xml' });
  download(blob, `${name}.${format}`);
}
