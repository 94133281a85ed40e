import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { StudioError } from '../../base/errors.ts';
import { listFolder, unlessMissing } from '../../base/files.ts';
import { sha256 } from '../../base/sha256.ts';
import { CHAINS, type Chain } from '../../format/build/manifest.ts';
import type { Challenge } from '../../model/definition/challenges-schema.ts';
import { closestName } from '../../model/definition/closest-name.ts';
import type { LoadedRange } from '../../storage/range/load.ts';
import { findInRange, scoringFiles } from '../range-files.ts';
import { readScript } from '../script.ts';

const TREE_NAMES = ['checks', 'conformance'];

export interface ChainScript {
  challenge: Challenge;
  chain: Chain;
  file: string;
  text: string;
}

export interface Checks {
  scripts: ChainScript[];
  /** Changes whenever the proof might come out otherwise on the same images. */
  key: string;
}

async function isFolder(path: string): Promise<boolean> {
  return (await unlessMissing(stat(path)))?.isDirectory() ?? false;
}

async function subfolders(folder: string): Promise<string[]> {
  const names = await listFolder(folder);
  const found = await Promise.all(names.map((name) => isFolder(join(folder, name))));
  return names.filter((name, index) => found[index] && name !== '__MACOSX');
}

function incomplete(file: string, message: string, hint: string): StudioError {
  return new StudioError('checks-incomplete', message, hint, {
    details: { stage: 'behavioral', file },
  });
}

async function holdsChains(tree: string): Promise<boolean> {
  const listings = await Promise.all(
    (await subfolders(tree)).map((id) => listFolder(join(tree, id))),
  );
  return listings.flat().some((name) => CHAINS.some((chain) => name === `${chain}.sh`));
}

async function findTree({ folder, challenges }: LoadedRange): Promise<string | undefined> {
  const trees: string[] = [];
  for (const tree of TREE_NAMES.map((name) => join(folder, name))) {
    // With no challenges, a folder that happens to have the name is none of our business.
    if ((await isFolder(tree)) && (challenges.length > 0 || (await holdsChains(tree))))
      trees.push(tree);
  }
  if (trees.length < 2) return trees[0];
  throw new StudioError(
    'checks-ambiguous',
    `${folder} has both checks/ and conformance/, which are two names for one thing.`,
    'Keep one of them.',
  );
}

function requireProvable({ id, goals }: Challenge): void {
  if (goals.some(({ type, weight }) => type !== 'judge' && weight > 0)) return;
  throw new StudioError(
    'challenge-not-provable',
    `Every goal of "${id}" that has weight is graded by a model, and a build has none to ask.`,
    'Add a goal that evidence decides, or remove the checks.',
    { details: { stage: 'behavioral' } },
  );
}

async function readChain(tree: string, challenge: Challenge, chain: Chain): Promise<ChainScript> {
  const file = join(tree, challenge.id, `${chain}.sh`);
  if (await unlessMissing(stat(file)))
    return { challenge, chain, file, text: await readScript(file) };
  const hint = 'Every challenge needs reference.sh, insufficient.sh and forged.sh.';
  throw incomplete(file, `The challenge "${challenge.id}" has no ${file}.`, hint);
}

export async function scoringDigests(folder: string): Promise<string[][]> {
  const digests: string[][] = [];
  for (const path of await scoringFiles(folder)) {
    // A link that leads out of the range is never run, and is refused by the goal that names it.
    const file = await findInRange(folder, path).catch(() => undefined);
    if (file) digests.push([path, sha256(await readFile(file))]);
  }
  return digests;
}

/** A range's chains, or undefined when it declares none. An incomplete tree is refused. */
export async function readChecks(loaded: LoadedRange): Promise<Checks | undefined> {
  const { folder, challenges, collectors } = loaded;
  const tree = await findTree(loaded);
  if (!tree) return undefined;
  const ids = challenges.map(({ id }) => id);
  const stray = (await subfolders(tree)).find((name) => !ids.includes(name));
  if (stray !== undefined) {
    const closest = closestName(stray, ids);
    const hint = closest
      ? `Did you mean "${closest}"?`
      : 'Name it after a challenge in challenges.yaml, or remove it.';
    throw incomplete(
      join(tree, stray),
      `${join(tree, stray)} is not named after a challenge.`,
      hint,
    );
  }
  const scripts: ChainScript[] = [];
  for (const challenge of challenges) {
    requireProvable(challenge);
    for (const chain of CHAINS) scripts.push(await readChain(tree, challenge, chain));
  }
  const scoring = await scoringDigests(folder);
  const texts = scripts.map(({ text }) => text);
  return { scripts, key: sha256(JSON.stringify([challenges, collectors, texts, scoring])) };
}
