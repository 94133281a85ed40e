/** Builds the product into `dist/`, or into RANGE_STUDIO_DIST. Name targets to build only those. */
import { existsSync, globSync, mkdirSync, writeFileSync } from 'node:fs';
import { builtinModules } from 'node:module';
import { basename } from 'node:path';
import react from '@vitejs/plugin-react';
import type { InlineConfig, Plugin } from 'vite';
import { build } from 'vite';
import { builtPath, shippedPath } from '../core/base/installation.ts';
import { writeDeclarations } from './building/declarations.ts';
import { collectPackages, noticesText } from './building/notices.ts';
import { verifierPage } from './building/verifier-page.ts';

const workers = globSync('{core,app}/**/*.worker.ts', { cwd: shippedPath() });
const bundled = new Set<string>();

// Their users all fall back to JavaScript, so installing Range Studio compiles nothing.
const OPTIONAL_ADDONS = ['bufferutil', 'utf-8-validate', 'cpu-features', /\.node$/];

// Compiling is a third of their start. A library or a thread leaves that choice to its process.
const CACHED_ENTRIES = [
  'cli',
  ...['owner', 'replay', 'sample', 'verify'].map((name) => `${name}.worker`),
];
const OLD_RUNTIMES = 'old-runtimes';
const SUPPLY_OLD_RUNTIMES = `if(parseInt(process.versions.node)<24)require('./${OLD_RUNTIMES}.cjs');`;
const ENABLE_COMPILE_CACHE = "require('node:module').enableCompileCache?.();";
// Node spares users the warnings about what is in node_modules, and cannot tell that of a bundle.
const HIDE_DEPRECATIONS = 'process.noDeprecation=true;';

/** Parts of libraries that cost time at every start and that we never use, each with its stand-in. */
const UNUSED_PARTS: [RegExp, string][] = [
  // Our builds need no BuildKit session, and we reach other machines with the system's ssh.
  [
    /\/(dockerode\/lib\/(session|buildkit)|docker-modem\/lib\/ssh)\.js$/,
    "module.exports = () => { throw new Error('This transport is not bundled.'); };",
  ],
  // A megabyte of models, which tell languages and 8-bit encodings apart. We accept only one.
  [/\/jschardet\/.*\/language\.js$/, 'export const fillLanguages = (_, results) => results;'],
  [/\/jschardet\/.*\/statistical\.js$/, 'export const scoreCandidates = () => [];'],
  [/\/jschardet\/.*\/(models|idf)\.bin\.js$/, 'export const readBytes = () => new Uint8Array();'],
];

const withoutUnusedParts: Plugin = {
  name: 'without-unused-parts',
  load: {
    filter: { id: UNUSED_PARTS.map(([path]) => path) },
    handler: (id) => UNUSED_PARTS.find(([path]) => path.test(id.replaceAll('\\', '/')))?.[1],
  },
};

// CommonJS for Node 18 runs in every Electron that we test and in a user's Node 20.
function commonJs(folder: string, entries: Record<string, string>): InlineConfig {
  const input = Object.entries(entries).map(([name, file]) => [name, shippedPath(file)]);
  return {
    root: shippedPath(),
    plugins: [withoutUnusedParts, collectPackages(bundled)],
    ssr: { noExternal: true },
    build: {
      ssr: true,
      target: 'node18',
      outDir: builtPath(folder),
      emptyOutDir: true,
      rolldownOptions: {
        input: Object.fromEntries(input.filter(([, file]) => existsSync(file ?? ''))),
        external: ['electron', ...OPTIONAL_ADDONS, ...builtinModules],
        // It does not say so itself, and we use five of its sixty groups of calls.
        treeshake: {
          moduleSideEffects: [{ test: /@kubernetes[\\/]client-node/, sideEffects: false }],
        },
        // The AWS SDK's cycle of re-exports costs one more chunk, and nothing else.
        checks: { ineffectiveChunkOptimization: false, bundlerTimings: false },
        output: {
          format: 'cjs',
          banner: ({ name, isEntry }) =>
            isEntry && OLD_RUNTIMES in entries && name !== OLD_RUNTIMES
              ? `'use strict';${CACHED_ENTRIES.includes(name) ? ENABLE_COMPILE_CACHE + HIDE_DEPRECATIONS : ''}${SUPPLY_OLD_RUNTIMES}`
              : '',
          entryFileNames: '[name].cjs',
          chunkFileNames: '[name]-[hash].cjs',
        },
      },
    },
  };
}

// Only the bundler knows which imports survive once types are erased, so it keeps this boundary.
const refuseNode: Plugin = {
  name: 'refuse-node',
  enforce: 'pre',
  resolveId: {
    filter: { id: /^node:/ },
    handler(id, importer) {
      this.error(`The renderer may import only pure code, and ${importer} imports ${id}.`);
    },
  },
};

const targets: Record<string, InlineConfig> = {
  node: commonJs('node', {
    cli: 'app/cli/main.ts',
    main: 'main/main.ts',
    index: 'app/index.ts',
    [OLD_RUNTIMES]: 'scripts/building/old-runtimes.ts',
    ...Object.fromEntries(workers.map((file) => [basename(file, '.ts'), file])),
  }),
  preload: commonJs('preload', { preload: 'preload/preload.ts' }),
  renderer: {
    root: shippedPath('renderer'),
    base: './',
    plugins: [react(), refuseNode, collectPackages(bundled)],
    resolve: { alias: { 'monaco-editor/esm/vs': 'monaco-editor' } },
    worker: { format: 'es', plugins: () => [collectPackages(bundled)] },
    build: {
      target: 'chrome114',
      outDir: builtPath('renderer'),
      emptyOutDir: true,
      // The content security policy admits no inlined font.
      assetsInlineLimit: 0,
      reportCompressedSize: false,
      chunkSizeWarningLimit: 6000,
      rolldownOptions: {
        // Dependencies carry directives for React's compiler and servers, which we do not use.
        onwarn: (warning, warn) => warning.code === 'MODULE_LEVEL_DIRECTIVE' || warn(warning),
        checks: { bundlerTimings: false },
      },
    },
  },
};

const wanted = process.argv.slice(2);
const steps: Record<string, () => Promise<unknown>> = {
  verifier: async () => writeFileSync(builtPath('verifier.html'), await verifierPage(bundled)),
  types: () => writeDeclarations(builtPath('index.d.cts')),
};
for (const [name, config] of Object.entries(targets))
  steps[name] = () => build({ ...config, configFile: false, logLevel: 'warn' });
mkdirSync(builtPath(), { recursive: true });
await Promise.all(
  Object.entries(steps).map(
    ([name, step]) => (wanted.length === 0 || wanted.includes(name)) && step(),
  ),
);
if (wanted.length === 0) writeFileSync(builtPath('THIRD-PARTY-NOTICES.txt'), noticesText(bundled));
