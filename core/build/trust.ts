/** Recipes, custom goals and Dockerfiles run outside any range, so the studio asks before it builds them. */

import { realpath } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { StudioError } from '../base/errors.ts';
import { listTree, treeDigest } from '../base/file-tree.ts';
import { readJson, replaceJson } from '../base/files.ts';
import { shippedPath } from '../base/installation.ts';
import { trustedFoldersFile } from '../base/state-paths.ts';
import { trustedFoldersSchema } from '../format/preferences.ts';
import { CUSTOM_GOALS_FOLDER } from '../model/definition/custom-goals.ts';
import { guestsOf } from '../model/definition/guests.ts';
import { resolveContainers } from '../runtime/guest-containers.ts';
import { type LoadedRange, loadRange } from '../storage/range/load.ts';
import { exchangeDraft } from '../storage/workspace/drafts.ts';
import { openBundle } from './bundle.ts';
import { recipeFolders } from './recipe-library.ts';

/** By folder, the digests of the programs that were agreed to. Null where version 1 kept none. */
type Answers = Record<string, string[] | null>;

async function readAnswers(): Promise<Answers> {
  const { folders = {} } =
    trustedFoldersSchema.safeParse(await readJson(trustedFoldersFile())).data ?? {};
  return Array.isArray(folders)
    ? Object.fromEntries(folders.map((folder) => [folder, null]))
    : folders;
}

export const trustedFolders = async (): Promise<string[]> => Object.keys(await readAnswers());

/** One that is not in the range's own folder has no digest. */
type Program = { name: string; digest?: string };

const digestOf = async (path: string): Promise<string> =>
  treeDigest(await listTree(await realpath(path)));

async function scriptsOf({ folder, range, challenges }: LoadedRange): Promise<Program[]> {
  const library = await recipeFolders(folder);
  const steps = guestsOf(range).flatMap(({ spec }) => spec.provisioning);
  const scripts: Program[] = [];
  for (const name of new Set(steps.map(({ recipe }) => recipe))) {
    const found = library.get(name);
    scripts.push({
      name,
      digest: found?.origin === 'range' ? await digestOf(found.folder) : undefined,
    });
  }
  if (challenges.some(({ goals }) => goals.some(({ type }) => type === 'custom'))) {
    const name = `${CUSTOM_GOALS_FOLDER}/`;
    scripts.push({ name, digest: await digestOf(join(folder, name)) });
  }
  return scripts;
}

async function dockerfilesOf(loaded: LoadedRange): Promise<Program[]> {
  const [root, isBundle] = [
    await realpath(loaded.folder),
    Boolean(await openBundle(loaded.folder)),
  ];
  return [...(await resolveContainers(loaded, { isBundle })).values()].flatMap(({ dockerfile }) =>
    dockerfile ? { name: relative(root, dockerfile.file), digest: dockerfile.tag } : [],
  );
}

const namesOf = (programs: Program[]): string =>
  [...new Set(programs.map(({ name }) => name))].join(', ');

/** `folder` is the one that the user knows, where the range is made from what it holds. */
export async function requireTrust(
  loaded: LoadedRange,
  agreesNow = false,
  folder = loaded.folder,
): Promise<void> {
  const real = await realpath(folder);
  if (dirname(real) === (await realpath(shippedPath('examples')))) return;
  const [scripts, dockerfiles] = [await scriptsOf(loaded), await dockerfilesOf(loaded)];
  const answers = await readAnswers();
  const agreed = answers[real];
  const unagreed = [...scripts, ...dockerfiles].filter(
    ({ digest }) => !agreed || (digest && !agreed.includes(digest)),
  );
  if (unagreed.length === 0) return;
  if (agreesNow || agreed === null) {
    const digests = [...(agreed ?? []), ...unagreed.flatMap(({ digest }) => digest ?? [])];
    return replaceJson(trustedFoldersFile(), {
      version: 2,
      folders: { ...answers, [real]: digests },
    });
  }
  const risks = [
    scripts.length > 0 &&
      `its programs on this machine, with your permissions: ${namesOf(scripts)}`,
    dockerfiles.length > 0 &&
      `its Dockerfiles outside any range, with this machine's network: ${namesOf(dockerfiles)}`,
  ].filter(Boolean);
  const changes = agreed ? `Changed since you trusted it: ${namesOf(unagreed)}. ` : '';
  throw new StudioError(
    'folder-not-trusted',
    `${changes}Building ${folder} runs ${risks.join('. It also runs ')}.`,
    'Go on only if you trust whoever wrote them.',
  );
}

/** What the user saves from the studio's own editor needs no new answer. */
export async function keepingTrust<T>(path: string, save: () => Promise<T>): Promise<T> {
  const isTrusted = (agreesNow: boolean): Promise<boolean> =>
    loadRange(path)
      .then(async (loaded) => {
        await requireTrust(loaded, agreesNow);
        return (await trustedFolders()).includes(await realpath(loaded.folder));
      })
      .catch(() => false);
  const wasTrusted = await isTrusted(false);
  const saved = await save();
  if (wasTrusted) await isTrusted(true);
  return saved;
}

export const exchangeKeepingTrust: typeof exchangeDraft = (definition, request) => {
  const exchange = () => exchangeDraft(definition, request);
  // Programs are in subfolders, and reading them all would slow every other save.
  const maySavePrograms = request.saves && request.files.some((file) => file.includes('/'));
  return maySavePrograms ? keepingTrust(definition, exchange) : exchange();
};
