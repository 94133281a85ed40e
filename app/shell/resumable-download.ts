import { open, rm, stat } from 'node:fs/promises';
import http from 'node:http';
import { trustAuthorities } from '../../core/base/authorities.ts';
import { unlessMissing } from '../../core/base/files.ts';

const [PARTIAL_CONTENT, RANGE_NOT_SATISFIABLE] = [206, 416];
const MAX_BYTES = 2 ** 30;

export interface Download {
  url: string;
  /** What it holds already is taken to be the start of the download. */
  file: string;
  /** There is no limit on the whole, only on a silence. */
  silenceSeconds: number;
  env: NodeJS.ProcessEnv;
  onProgress(bytes: number, total: number): void;
}

const sizeOf = async (file: string): Promise<number> =>
  (await unlessMissing(stat(file)))?.size ?? 0;

/** The usual variables, or else npm's own settings, which it passes on to `npm start`. */
function proxySettings(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const plain = env.http_proxy || env.HTTP_PROXY || env.npm_config_proxy;
  return {
    http_proxy: plain,
    https_proxy: env.https_proxy || env.HTTPS_PROXY || env.npm_config_https_proxy || plain,
    no_proxy: env.no_proxy || env.NO_PROXY || env.npm_config_noproxy?.replace(/\s+/g, ','),
  };
}

async function fetchRest(download: Download): Promise<void> {
  const { url, file, silenceSeconds, onProgress } = download;
  const held = await sizeOf(file);
  const silent = new AbortController();
  const giveUp = (): void => silent.abort(new Error(`nothing came for ${silenceSeconds} s`));
  let patience = setTimeout(giveUp, silenceSeconds * 1000);
  try {
    const headers = { 'accept-encoding': 'identity', ...(held > 0 && { range: `bytes=${held}-` }) };
    const response = await fetch(url, { headers, signal: silent.signal });
    if (!response.ok || !response.body) {
      await response.body?.cancel();
      if (response.status !== RANGE_NOT_SATISFIABLE || held === 0)
        throw new Error(`${new URL(response.url).host} answered HTTP ${response.status}`);
      await rm(file);
      return await fetchRest(download);
    }
    let bytes = response.status === PARTIAL_CONTENT ? held : 0;
    const total = bytes + Number(response.headers.get('content-length') ?? Number.NaN);
    const output = await open(file, bytes > 0 ? 'a' : 'w');
    try {
      for await (const piece of response.body) {
        clearTimeout(patience);
        patience = setTimeout(giveUp, silenceSeconds * 1000);
        bytes += piece.length;
        if (bytes > MAX_BYTES || total > MAX_BYTES) {
          await output.close();
          await rm(file);
          throw new Error('it is larger than 1 GiB');
        }
        await output.appendFile(piece);
        onProgress(bytes, total);
      }
    } finally {
      await output.close();
    }
  } finally {
    clearTimeout(patience);
  }
}

/** Completes the file, asking again for as long as each try gets further. The caller checks it. */
export async function downloadResumably(download: Download): Promise<void> {
  await trustAuthorities();
  const restoreProxy = http.setGlobalProxyFromEnv?.(proxySettings(download.env));
  try {
    for (;;) {
      const before = await sizeOf(download.file);
      try {
        return await fetchRest(download);
      } catch (error) {
        if ((await sizeOf(download.file)) <= before) throw error;
      }
    }
  } finally {
    restoreProxy?.();
  }
}
