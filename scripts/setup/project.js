import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { giveUp, projectNode, root, say, step } from './commands.js';

const SOURCES = ['core', 'app', 'main', 'preload', 'renderer', 'verifier', 'scripts/building'];
const BUILD_INPUTS = ['package.json', 'package-lock.json', 'scripts/build.ts'];
const STAMP = join(root, 'dist', 'sources.sha256');

/** @param {string} path @returns {Record<string, {version?: string, optional?: boolean}>} */
function lockedPackages(path) {
  return existsSync(join(root, path))
    ? JSON.parse(readFileSync(join(root, path), 'utf8')).packages
    : {};
}

function dependenciesAreCurrent() {
  const installed = lockedPackages('node_modules/.package-lock.json');
  return Object.entries(lockedPackages('package-lock.json')).every(
    ([path, { version, optional }]) =>
      path === '' || installed[path]?.version === version || (optional && !installed[path]),
  );
}

function sourcesDigest() {
  const files = SOURCES.flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true }).map((name) => join(folder, String(name))),
  );
  const hash = createHash('sha256');
  for (const file of [...BUILD_INPUTS, ...files.sort()]) {
    const stats = statSync(join(root, file));
    if (stats.isFile() && !/\.test\.tsx?$/.test(file))
      hash.update(`${file} ${stats.size} ${stats.mtimeMs}\n`);
  }
  return hash.digest('hex');
}

function buildIfStale() {
  const digest = sourcesDigest();
  if (existsSync(STAMP) && readFileSync(STAMP, 'utf8') === digest) return;
  say('Building Range Studio…');
  if (!step([projectNode(), join('scripts', 'build.ts')]))
    giveUp('The build failed; its errors are above.');
  writeFileSync(STAMP, digest);
}

/** Installs the locked dependencies and builds, each only if it is out of date. */
export function setUpProject() {
  if (!dependenciesAreCurrent()) {
    say('Installing dependencies…');
    // No dependency needs its install script, and addons would be compiled for the wrong Node.
    const install = [
      'npm',
      'ci',
      '--ignore-scripts',
      '--include=dev',
      '--include=optional',
      // `npm install --global` from git, and `npm pack --dry-run`, hand their flags down to us.
      '--global=false',
      '--dry-run=false',
      '--loglevel=error',
      '--no-audit',
      '--no-fund',
    ];
    if (!step(install))
      giveUp('`npm ci` failed. Check your connection to the npm registry, and try again.');
  }
  buildIfStale();
}
