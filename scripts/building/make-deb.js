#!/usr/bin/env node
/**
 * Takes what electron-builder would pass to fpm, and makes the deb with Debian's own dpkg-deb.
 * fpm comes as a download with a Ruby inside, which a machine limited to registries cannot get.
 */
import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

const root = fileURLToPath(new URL('../..', import.meta.url));
const text = /** @type {const} */ ({ type: 'string', default: '' });

// Strict, so an option that a later electron-builder adds stops the build rather than being lost.
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    'input-type': { ...text, short: 's' },
    'output-type': { ...text, short: 't' },
    force: { type: 'boolean' },
    depends: { type: 'string', short: 'd', multiple: true, default: [] },
    'deb-recommends': { type: 'string', multiple: true, default: [] },
    'deb-compression': text,
    'deb-priority': text,
    'after-install': text,
    'after-remove': text,
    architecture: text,
    category: text,
    description: text,
    iteration: text,
    license: text,
    log: text,
    maintainer: text,
    name: text,
    package: text,
    url: text,
    vendor: text,
    version: text,
  },
});
if (values['output-type'] !== 'deb') {
  throw new Error(
    `Only debs are made here. For ${values['output-type']}, set CUSTOM_FPM_PATH to fpm.`,
  );
}

/** @param {string} program @param {string[]} args */
const run = (program, ...args) => execFileSync(program, args, { encoding: 'utf8' });

/** @param {string} tree */
function copyContents(tree) {
  for (const mapping of positionals) {
    const split = mapping.lastIndexOf('=');
    const destination = join(tree, mapping.slice(split + 1));
    mkdirSync(dirname(destination), { recursive: true });
    run('cp', '-RT', resolve(root, mapping.slice(0, split)), destination);
  }
}

/** @param {string} tree */
function writeControl(tree) {
  const fields = {
    Package: values.name,
    Version: [values.version, values.iteration].filter(Boolean).join('-'),
    Architecture: values.architecture,
    Maintainer: values.maintainer,
    'Installed-Size': Number.parseInt(run('du', '-sk', tree), 10),
    Depends: values.depends.join(', '),
    Recommends: values['deb-recommends'].join(', '),
    Section: values.category,
    Priority: values['deb-priority'],
    Homepage: values.url,
    Description: values.description,
  };
  const lines = Object.entries(fields).map(([name, value]) => (value ? `${name}: ${value}\n` : ''));
  mkdirSync(join(tree, 'DEBIAN'));
  writeFileSync(join(tree, 'DEBIAN', 'control'), lines.join(''));
  const scripts = { postinst: values['after-install'], postrm: values['after-remove'] };
  for (const [name, source] of Object.entries(scripts)) {
    copyFileSync(source, join(tree, 'DEBIAN', name));
    chmodSync(join(tree, 'DEBIAN', name), 0o755);
  }
}

const tree = mkdtempSync(join(tmpdir(), 'range-studio-deb-'));
try {
  copyContents(tree);
  writeControl(tree);
  run('chmod', '-R', 'u+w,go-w,a+rX', tree);
  const compression = `-Z${values['deb-compression'].replace(/^gz$/, 'gzip')}`;
  run('dpkg-deb', '--root-owner-group', compression, '--build', tree, values.package);
} finally {
  rmSync(tree, { recursive: true, force: true });
}
