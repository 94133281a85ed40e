/** The licences of exactly those packages that the bundler put into the product. */
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Plugin } from 'vite';

const PACKAGE_FOLDER = /^.*\/node_modules\/(@[^/]+\/)?[^/]+/;
const NOTICE_FILE = /^(licen[cs]e|copying|notice|third-?party-?notices)(?!.*\.[cm]?[jt]s$)/i;
const RULE = '='.repeat(80);

interface Manifest {
  name: string;
  version: string;
  license?: string;
  licenses?: { type: string }[];
  author?: string | { name: string };
}

/** Adds the folder of every package that a bundle draws on, for code or for assets, to `folders`. */
export function collectPackages(folders: Set<string>): Plugin {
  let root = '';
  return {
    name: 'collect-packages',
    configResolved(config) {
      root = config.root;
    },
    generateBundle(_options, bundle) {
      const files = Object.values(bundle).flatMap((output) =>
        output.type === 'chunk' ? output.moduleIds : output.originalFileNames,
      );
      for (const file of files) {
        const path = resolve(root, file.replace(/^\0/, '')).replaceAll('\\', '/');
        const [folder] = PACKAGE_FOLDER.exec(path) ?? [];
        if (folder) folders.add(folder);
      }
    },
  };
}

function noticeOf(folder: string): { title: string; text: string } {
  const manifest: Manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const { name, version, author } = manifest;
  const licence = manifest.license ?? manifest.licenses?.map(({ type }) => type).join(' OR ');
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && NOTICE_FILE.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), 'utf8').replaceAll('\r', '').trim());
  if (!licence && texts.length === 0) {
    throw new Error(`${name} is bundled and states no licence, so it cannot be shipped.`);
  }
  const credit = typeof author === 'object' ? author.name : author;
  const declared = `Published under ${licence}${credit ? ` by ${credit}` : ''}, with no licence file.`;
  return {
    title: `${name} ${version}${licence ? ` (${licence})` : ''}`,
    text: texts.join('\n\n') || declared,
  };
}

const PREFACE =
  'Range Studio includes the software and fonts below. The desktop app also includes Electron\nand Chromium, whose licences are in LICENSE.electron.txt and LICENSES.chromium.html.';

/** Packages with the same text share one entry. */
export function noticesText(folders: Iterable<string>, preface = PREFACE): string {
  const notices = [...folders].map(noticeOf).sort((a, b) => a.title.localeCompare(b.title, 'en'));
  const titlesByText = new Map<string, Set<string>>();
  for (const { title, text } of notices) {
    titlesByText.set(text, (titlesByText.get(text) ?? new Set<string>()).add(title));
  }
  const entries = [...titlesByText].map(([text, titles]) =>
    [RULE, ...titles, RULE, '', text].join('\n'),
  );
  return `${[preface, ...entries].join('\n\n')}\n`;
}
