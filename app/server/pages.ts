import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { StudioError } from '../../core/base/errors.ts';
import { unlessMissing } from '../../core/base/files.ts';
import { builtPath } from '../../core/base/installation.ts';

/** For both shells. Monaco, xterm and the canvas write styles; nothing may write scripts. */
const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "worker-src 'self'",
  "connect-src 'self'",
  "font-src 'self'",
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

export const SECURITY_HEADERS = {
  'Content-Security-Policy': CONTENT_SECURITY_POLICY,
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
};

const CONTENT_TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.ttf': 'font/ttf',
  '.woff2': 'font/woff2',
};

// Admits the names that the build makes and no other, so no path can leave its folder.
const BUILT_NAME = /^\/(assets\/)?\w[\w.-]{0,200}$/;

export interface Page {
  body: Buffer;
  headers: Record<string, string>;
}

/** A file of the built renderer, by its URL's path. */
export async function readPage(pathname: string): Promise<Page | undefined> {
  const name = pathname === '/' ? '/index.html' : pathname;
  const type = CONTENT_TYPES[extname(name)];
  if (!type || !BUILT_NAME.test(name)) return undefined;
  const body = await unlessMissing(readFile(builtPath('renderer', name)));
  const caching = name.startsWith('/assets/') ? 'max-age=31536000, immutable' : 'no-store';
  const headers = { ...SECURITY_HEADERS, 'Content-Type': type, 'Cache-Control': caching };
  return body && { body, headers };
}

export function requireBuiltStudio(): void {
  if (existsSync(builtPath('renderer', 'index.html'))) return;
  throw new StudioError(
    'studio-not-built',
    `The studio's pages are not in ${builtPath('renderer')}.`,
    'Run `npm start`, or `npm run build` and then this command again.',
  );
}
