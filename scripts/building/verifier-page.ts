/** Bundles `verifier/` into one HTML file. Nothing of the time or the machine goes in, so every build is the same. */
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { build, type Plugin, type Rolldown } from 'vite';
import { REPORT_STYLE } from '../../core/analysis/review/html-report.ts';
import { shippedPath } from '../../core/base/installation.ts';
import { collectPackages, noticesText } from './notices.ts';

const NODE_ONLY = /[\\/]core[\\/]base[\\/](sha256|memory-advice)\.ts$/;

const forBrowsers: Plugin = {
  name: 'for-browsers',
  enforce: 'pre',
  async resolveId(id, importer) {
    if (id.startsWith('node:'))
      this.error(`The page may import only pure code, and ${importer} imports ${id}.`);
    const name = NODE_ONLY.exec((await this.resolve(id, importer))?.id ?? '')?.[1];
    return name && shippedPath('verifier', 'in-place-of-node', `${name}.ts`);
  },
  // Forty languages' error messages, of which none is shown.
  load: (id) => (/zod[\\/]v4[\\/]locales[\\/]index\.js$/.test(id) ? 'export {};' : undefined),
};

// A checkout on Windows may have other line ends.
const sourceText = (...path: string[]): string =>
  readFileSync(shippedPath(...path), 'utf8').replaceAll('\r', '');

async function script(entry: string, packages: Set<string>): Promise<string> {
  const { output } = (await build({
    root: shippedPath('verifier'),
    configFile: false,
    logLevel: 'warn',
    plugins: [forBrowsers, collectPackages(packages)],
    define: { 'import.meta': '{}' },
    build: {
      write: false,
      target: ['chrome114', 'firefox115', 'safari16.4'],
      modulePreload: false,
      chunkSizeWarningLimit: 1000,
      rolldownOptions: {
        input: shippedPath('verifier', entry),
        checks: { ineffectiveDynamicImport: false, bundlerTimings: false },
        output: { format: 'iife', comments: false },
      },
    },
  })) as Rolldown.RolldownOutput;
  const { code } = output[0];
  // HTML would end the script at one of these, or change the character.
  if (/<\/script|<!--|[\0\r]/i.test(code))
    throw new Error(`${entry} cannot be put in a page as it is.`);
  return code;
}

const allowed = (text: string): string =>
  `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

/** Adds the folder of each package in it to `bundled`. */
export async function verifierPage(bundled = new Set<string>()): Promise<string> {
  const packages = new Set<string>();
  const [MAIN, WORKER] = [await script('main.ts', packages), await script('worker.ts', packages)];
  const STYLE = `${REPORT_STYLE}\n${sourceText('verifier', 'page.css')}`;
  const parts: Record<string, string> = {
    MAIN,
    WORKER,
    HASHER: await script('hasher.ts', packages),
    STYLE,
    // It holds for the worker too, so that nothing in the page could make a request.
    POLICY: `default-src 'none'; base-uri 'none'; form-action 'none'; style-src ${allowed(STYLE)}; script-src ${allowed(MAIN)} 'wasm-unsafe-eval'; worker-src blob:`,
    VERSION: JSON.parse(sourceText('package.json')).version,
    NOTICES: noticesText(packages, 'This page includes the software below.').replace(
      /[&<]/g,
      (one) => `&#${one.charCodeAt(0)};`,
    ),
  };
  const page = sourceText('verifier', 'page.html').replace(
    /%([A-Z]+)%/g,
    (_, name) => parts[name] ?? '',
  );
  for (const folder of packages) bundled.add(folder);
  return page;
}
