import { StudioError } from '../../core/base/errors.ts';

export interface UploadSize {
  files: number;
  bytes: number;
}

/** For one drop. */
export const UPLOAD_LIMITS: UploadSize = { files: 100_000, bytes: 4e9 };

export function checkUploadSize(size: UploadSize, limits: UploadSize = UPLOAD_LIMITS): void {
  if (size.files <= limits.files && size.bytes <= limits.bytes) return;
  throw new StudioError(
    'upload-too-large',
    `A drop in the browser may hold ${limits.files.toLocaleString('en')} files and ${limits.bytes / 1e9} GB.`,
    'Put it on the machine that serves the studio and use Open, which reads it in place.',
  );
}
